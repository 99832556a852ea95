// A parallelogram of nodes, numbered along its first edge. Springs join each to its neighbours (stretch), across both
// diagonals of each cell (shear), and to the next node but one (bend), as in Provot (1995).
#include "particles/springs/patterns/pattern.h"

// The sine of the angle between edges that count as parallel.
static const double LEAST_SINE = 1e-6;
static const double MOST_NODES = 1e12;

const Option SHEET_PATTERN_OPTIONS[] = {
    {"corner", OPTION_VECTOR, offsetof(SheetPattern, corner), .required = true, .unit = "length",
     .help = "The place of node 0."},
    {"edges", OPTION_POINTS, offsetof(SheetPattern, edges), .required = true, .unit = "length",
     .help = "The two sides that start at the corner, as vectors."},
    {"nodes", OPTION_NUMBERS, offsetof(SheetPattern, nodes), .required = true, .range = AT_LEAST(2),
     .help = "How many lie along each of those. Ids count along the first."},
    THICKNESS_OPTION("Its nodes are balls of this diameter to walls and obstacles. In 3D it gives the mass too."),
    {0},
};

// From a node to another, so many further along each edge.
static Vector stride(const SheetPattern *sheet, int64_t along, int64_t across) {
    const double *nodes = sheet->nodes.values;
    return vector_step(vector_scale((double)along / (nodes[0] - 1), vector_from(sheet->edges.positions[0])),
                       (double)across / (nodes[1] - 1), vector_from(sheet->edges.positions[1]));
}

static double span(const SheetPattern *sheet, int along, int across) {
    return vector_length(stride(sheet, along, across));
}

static double cell_area(const SheetPattern *sheet) {
    return vector_length(vector_cross(stride(sheet, 1, 0), stride(sheet, 0, 1)));
}

static bool prepare(Pattern *pattern, const char *key, int dim, Error *error) {
    (void)dim;
    const SheetPattern *sheet = (SheetPattern *)pattern;
    const double *nodes = sheet->nodes.values;
    const Text nodes_key = text_format("%s.sheet.nodes", key), edges_key = text_format("%s.sheet.edges", key);
    if (sheet->nodes.count != 2 || nodes[0] != floor(nodes[0]) || nodes[1] != floor(nodes[1]))
        return error_at_key(error, nodes_key.text, "expected a list of 2 whole numbers, one for each edge");
    if (nodes[0] * nodes[1] > MOST_NODES)
        return error_at_key(error, nodes_key.text, "a sheet has at most %g nodes", MOST_NODES);
    if (sheet->edges.count != 2)
        return error_at_key(error, edges_key.text, "expected 2 vectors, found %lld", (long long)sheet->edges.count);
    if (!(cell_area(sheet) > LEAST_SINE * span(sheet, 1, 0) * span(sheet, 0, 1)))
        return error_at_key(error, edges_key.text, "span no area: neither may be zero, nor parallel to the other");
    pattern->dim = 2;
    pattern->count = (int64_t)(nodes[0] * nodes[1]);
    pattern->shortest = fmin(span(sheet, 1, 0), span(sheet, 0, 1));
    pattern->longest = 2 * fmax(span(sheet, 1, 0), span(sheet, 0, 1));
    return true;
}

static Vector place(const Pattern *pattern, int64_t id) {
    const SheetPattern *sheet = (const SheetPattern *)pattern;
    const int64_t width = (int64_t)sheet->nodes.values[0];
    return vector_add(sheet->corner, stride(sheet, id % width, id / width));
}

// NO_NODE beyond the sheet.
static int64_t neighbour(const SheetPattern *sheet, int64_t id, const int offset[2]) {
    const int64_t width = (int64_t)sheet->nodes.values[0], i = id % width + offset[0], j = id / width + offset[1];
    return i >= 0 && i < width && j >= 0 && j < (int64_t)sheet->nodes.values[1] ? j * width + i : NO_NODE;
}

static void describe(const Pattern *pattern, int64_t id, NodeShare *share) {
    static const struct {
        TieKind kind;
        int partner[2], third[2];
    } STENCIL[] = {{TIE_STRETCH, {1, 0}, {0, 1}},
                   {TIE_STRETCH, {0, 1}, {-1, 1}},
                   {TIE_SHEAR, {1, 1}},
                   {TIE_SHEAR, {-1, 1}},
                   {TIE_BEND, {2, 0}},
                   {TIE_BEND, {0, 2}}};
    const SheetPattern *sheet = (const SheetPattern *)pattern;
    int edges[2] = {0};
    for (int axis = 0; axis < 2; axis++)
        for (int way = -1; way <= 1; way += 2)
            edges[axis] += neighbour(sheet, id, (int[]){way * (axis == 0), way * (axis == 1)}) != NO_NODE;
    *share = (NodeShare){cell_area(sheet) * edges[0] * edges[1] / 4,
                         (edges[0] * span(sheet, 1, 0) + edges[1] * span(sheet, 0, 1)) / (edges[0] + edges[1])};
    for (int i = 0; i < LENGTH(STENCIL); i++) {
        const int64_t partner = neighbour(sheet, id, STENCIL[i].partner),
                      third = STENCIL[i].kind == TIE_STRETCH ? neighbour(sheet, id, STENCIL[i].third) : NO_NODE;
        if (partner != NO_NODE)
            share_add_tie(share, (Tie){STENCIL[i].kind, partner, third,
                                       span(sheet, STENCIL[i].partner[0], STENCIL[i].partner[1])});
    }
}

const PatternKind SHEET_PATTERN = {"sheet", prepare, place, describe};
