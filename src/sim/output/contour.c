// Marching simplices. Each cell is split into the simplices that climb from its lowest to its highest corner one axis
// at a time, so that neighbours agree on their diagonals. The surface has a point on each edge that leaves the solid.
#include "sim/output/contour.h"

#include "core/compare.h"
#include "core/memory.h"
#include "core/real.h"

#include <stdlib.h>

enum { PATCH_CELLS = 4, PATCH_NODES = PATCH_CELLS + 1, MAX_REFINEMENTS = 20 };

// A node within this share of a cell from the surface lies on it, and counts as solid.
static const double ON_SURFACE = 1e-6;

// An edge is named by the number of its lower node, times 8, plus a bit for each axis that it climbs.
typedef struct {
    const Obstacles *obstacles;
    const Lattice *lattice;
    double tolerance;
    int64_t *edges; // for each corner of each cell of the contour
    size_t count, capacity;
} Tracer;

typedef struct {
    int64_t number;
    unsigned corner; // of its cell, with a bit for each axis
    double distance;
} Node;

static Vector node_position(const Lattice *lattice, const int64_t node[3]) {
    Vector position = {0};
    for (int axis = 0; axis < lattice->dim; axis++)
        position.at[axis] = lattice_face(lattice, axis, node[axis]);
    return position;
}

static double distance_at(const Tracer *tracer, Vector position) {
    return obstacles_nearest(tracer->obstacles, position.at).distance;
}

// A node on the surface stands for all the edges that leave it.
static int64_t edge_between(const Tracer *tracer, Node solid, Node fluid) {
    if (solid.distance >= -tracer->tolerance)
        return 8 * solid.number;
    return 8 * (solid.corner < fluid.corner ? solid.number : fluid.number) + (solid.corner ^ fluid.corner);
}

static Vector corner_offset(unsigned corner) {
    return (Vector){{corner & 1, corner >> 1 & 1, corner >> 2 & 1}};
}

// Takes the solid and the fluid end of each edge. The middles of the edges turn the same way as the true points.
static void add_cell(Tracer *tracer, const Node ends[3][2]) {
    const int dim = tracer->lattice->dim;
    int64_t edges[3] = {-1, -1, -1};
    Vector middles[3] = {0};
    for (int i = 0; i < dim; i++) {
        edges[i] = edge_between(tracer, ends[i][0], ends[i][1]);
        middles[i] = vector_add(corner_offset(ends[i][0].corner), corner_offset(ends[i][1].corner));
    }
    if (edges[0] == edges[1] || edges[0] == edges[2] || edges[1] == edges[2])
        return;
    const Vector second_side = dim == 3 ? vector_subtract(middles[2], middles[0]) : vector_along(2, 1);
    const Vector outwards = vector_subtract(corner_offset(ends[0][1].corner), corner_offset(ends[0][0].corner));
    const bool is_reversed =
        vector_dot(vector_cross(vector_subtract(middles[1], middles[0]), second_side), outwards) < 0;
    tracer->edges = memory_reserve(tracer->edges, &tracer->capacity, tracer->count + 3, sizeof(int64_t));
    for (int i = 0; i < dim; i++)
        tracer->edges[tracer->count++] = edges[is_reversed ? dim - 1 - i : i];
}

static void trace_simplex(Tracer *tracer, const Node corners[8], const int axes[3]) {
    Node solid[4] = {0}, fluid[4] = {0};
    int solids = 0, fluids = 0;
    for (int i = 0, corner = 0; i <= tracer->lattice->dim; i++) {
        corner |= i ? 1 << axes[i - 1] : 0;
        *(corners[corner].distance <= tracer->tolerance ? &solid[solids++] : &fluid[fluids++]) = corners[corner];
    }
    if (solids == 2 && fluids == 2) {
        add_cell(tracer, (const Node[3][2]){{solid[0], fluid[0]}, {solid[0], fluid[1]}, {solid[1], fluid[1]}});
        add_cell(tracer, (const Node[3][2]){{solid[0], fluid[0]}, {solid[1], fluid[1]}, {solid[1], fluid[0]}});
    } else if (solids && fluids) {
        add_cell(tracer, (const Node[3][2]){{solid[0], fluid[0]},
                                            {solid[1 % solids], fluid[1 % fluids]},
                                            {solid[2 % solids], fluid[2 % fluids]}});
    }
}

typedef struct {
    Box cells;
    double distances[PATCH_NODES][PATCH_NODES][PATCH_NODES]; // by z, y and x from its lowest node
} Patch;

static void trace_cell(Tracer *tracer, const Patch *patch, int64_t i, int64_t j, int64_t k) {
    static const int orders[][3] = {{0, 1, 2}, {1, 0, 2}, {0, 2, 1}, {2, 0, 1}, {1, 2, 0}, {2, 1, 0}};
    const Lattice *lattice = tracer->lattice;
    const int64_t *low = patch->cells.low;
    Node corners[8] = {0};
    for (unsigned corner = 0; corner < 1U << lattice->dim; corner++) {
        const int64_t x = i + (corner & 1), y = j + (corner >> 1 & 1), z = k + (corner >> 2);
        corners[corner] = (Node){x + (lattice->cells[0] + 1) * (y + (lattice->cells[1] + 1) * z), corner,
                                 patch->distances[z - low[2]][y - low[1]][x - low[0]]};
    }
    for (int order = 0; order < (lattice->dim == 3 ? LENGTH(orders) : 2); order++)
        trace_simplex(tracer, corners, orders[order]);
}

static void trace_patch(Tracer *tracer, Box cells) {
    Patch patch = {cells};
    for (int64_t k = cells.low[2]; k < cells.high[2] + (tracer->lattice->dim == 3); k++)
        for (int64_t j = cells.low[1]; j <= cells.high[1]; j++)
            for (int64_t i = cells.low[0]; i <= cells.high[0]; i++)
                patch.distances[k - cells.low[2]][j - cells.low[1]][i - cells.low[0]] =
                    distance_at(tracer, node_position(tracer->lattice, (int64_t[]){i, j, k}));
    for (int64_t k = cells.low[2]; k < cells.high[2]; k++)
        for (int64_t j = cells.low[1]; j < cells.high[1]; j++)
            for (int64_t i = cells.low[0]; i < cells.high[0]; i++)
                trace_cell(tracer, &patch, i, j, k);
}

// Halves the box until it is clear of the surface or small, so that the work follows the surface's area.
static void trace_box(Tracer *tracer, Box cells) {
    const Vector low = node_position(tracer->lattice, cells.low);
    const Vector diagonal = vector_subtract(node_position(tracer->lattice, cells.high), low);
    if (obstacles_are_clear(tracer->obstacles, vector_step(low, 0.5, diagonal).at,
                            vector_length(diagonal) / 2 + 2 * tracer->tolerance, &(int){0}))
        return;
    int longest = 0;
    for (int axis = 1; axis < 3; axis++)
        longest = box_extent(cells, axis) > box_extent(cells, longest) ? axis : longest;
    if (box_extent(cells, longest) <= PATCH_CELLS) {
        trace_patch(tracer, cells);
        return;
    }
    Box lower = cells, upper = cells;
    lower.high[longest] = upper.low[longest] = cells.low[longest] + box_extent(cells, longest) / 2;
    trace_box(tracer, lower);
    trace_box(tracer, upper);
}

// By the Illinois form of false position, since a distance is far from linear along an edge that grazes the surface.
static Vector crossing(const Tracer *tracer, int64_t edge) {
    const Lattice *lattice = tracer->lattice;
    int64_t nodes[2][3], rest = edge / 8;
    for (int axis = 0; axis < 3; rest /= lattice->cells[axis++] + 1) {
        nodes[0][axis] = rest % (lattice->cells[axis] + 1);
        nodes[1][axis] = nodes[0][axis] + (edge >> axis & 1);
    }
    Vector ends[] = {node_position(lattice, nodes[0]), node_position(lattice, nodes[1])}, point = ends[0];
    double distances[] = {distance_at(tracer, ends[0]), distance_at(tracer, ends[1])}, distance = distances[0];
    for (int i = 0, replaced = -1; i < MAX_REFINEMENTS && fabs(distance) > tracer->tolerance; i++) {
        point = vector_step(ends[0], distances[0] / (distances[0] - distances[1]), vector_subtract(ends[1], ends[0]));
        distance = distance_at(tracer, point);
        const int same_side = (distance < 0) != (distances[0] < 0);
        distances[!same_side] /= same_side == replaced ? 2 : 1;
        replaced = same_side;
        ends[replaced] = point;
        distances[replaced] = distance;
    }
    return point;
}

// Cells that meet at an edge share its point.
static Contour join(Tracer *tracer) {
    int64_t *distinct = ALLOCATE(int64_t, tracer->count);
    size_t count = 0;
    for (size_t i = 0; i < tracer->count; i++)
        distinct[i] = tracer->edges[i];
    qsort(distinct, tracer->count, sizeof *distinct, compare_integers);
    for (size_t i = 0; i < tracer->count; i++)
        if (count == 0 || distinct[i] != distinct[count - 1])
            distinct[count++] = distinct[i];

    const Contour contour = {ALLOCATE(Vector, count), tracer->edges, (int64_t)count,
                             (int64_t)tracer->count / tracer->lattice->dim};
    for (size_t i = 0; i < count; i++)
        contour.points[i] = crossing(tracer, distinct[i]);
    for (size_t i = 0; i < tracer->count; i++)
        contour.cells[i] =
            (int64_t *)bsearch(&tracer->edges[i], distinct, count, sizeof *distinct, compare_integers) - distinct;
    free(distinct);
    return contour;
}

Contour contour_create(const Obstacles *obstacles, const Lattice *lattice, Box cells) {
    Tracer tracer = {obstacles, lattice, INFINITY};
    for (int axis = 0; axis < lattice->dim; axis++)
        tracer.tolerance = fmin(tracer.tolerance, ON_SURFACE * lattice_narrowest(lattice, axis));
    if (box_volume(cells) > 0)
        trace_box(&tracer, cells);
    return join(&tracer);
}

void contour_destroy(Contour *contour) {
    free(contour->points);
    free(contour->cells);
}
