// A binary space partition in the triangle's plane: split along one cut, and hand the others down to the pieces.
#include "scene/mesh/carve.h"

#include "core/memory.h"
#include "core/random.h"

// A cut that stays this near to an edge runs along it. Meshes are of size 1 and were read as floats.
static const double MARGIN = 1e-7;

// Keeps what lies further than MARGIN inside the facet, and returns false if nothing does.
static bool clip(Cut *cut, const Facet *facet, Vector normal) {
    double enters = 0, leaves = 1;
    for (int k = 0; k < 3 && enters < leaves; k++) {
        const Vector inward = vector_direction(vector_cross(normal, facet_edge(facet, k)));
        const double from = vector_dot(vector_subtract(cut->from, facet->at[k]), inward) - MARGIN;
        const double to = vector_dot(vector_subtract(cut->to, facet->at[k]), inward) - MARGIN;
        if (from <= 0 && to <= 0)
            return false;
        if (from < 0)
            enters = fmax(enters, from / (from - to));
        if (to < 0)
            leaves = fmin(leaves, from / (from - to));
    }
    *cut = (Cut){vector_between(cut->from, cut->to, enters), vector_between(cut->from, cut->to, leaves)};
    return enters < leaves && vector_distance(cut->from, cut->to) > MARGIN;
}

static void add_clipped(Cuts *cuts, Cut cut, const Facet *facet, Vector normal) {
    if (!clip(&cut, facet, normal))
        return;
    cuts->at = memory_reserve(cuts->at, &cuts->capacity, cuts->count + 1, sizeof cut);
    cuts->at[cuts->count++] = cut;
}

// Where a plane crosses a facet. Returns the corner that it parts from the other two, or -1 if it misses.
static int cross_plane(const Facet *facet, Vector origin, Vector normal, Cut *crossing) {
    double height[3];
    for (int k = 0; k < 3; k++)
        height[k] = vector_dot(vector_subtract(facet->at[k], origin), normal);
    for (int a = 0; a < 3; a++) {
        const int b = (a + 1) % 3, c = (a + 2) % 3;
        if ((height[a] > 0) == (height[b] > 0) || (height[a] > 0) == (height[c] > 0))
            continue;
        *crossing = (Cut){vector_between(facet->at[a], facet->at[b], height[a] / (height[a] - height[b])),
                          vector_between(facet->at[a], facet->at[c], height[a] / (height[a] - height[c]))};
        return a;
    }
    return -1;
}

void cuts_add(Cuts *cuts, const Facet *facet, const Facet *other) {
    const Vector normal = facet_cross(facet);
    Cut cut;
    if (cross_plane(other, facet->at[0], normal, &cut) >= 0)
        add_clipped(cuts, cut, facet, normal);
}

typedef struct {
    Cuts *cuts; // a stack: each piece's cuts lie above those of its parent
    Vector normal;
    void (*take)(void *context, const Facet *piece);
    void *context;
} Carver;

// Its cuts are those from `first` on. Picking one at random keeps the partition shallow.
static void carve_piece(const Carver *carver, const Facet *facet, size_t first) {
    Cuts *cuts = carver->cuts;
    const size_t end = cuts->count, chosen = end > first ? first + random_mix(end) % (end - first) : end;
    Cut line = chosen < end ? cuts->at[chosen] : (Cut){0};
    const int lone =
        cross_plane(facet, line.from, vector_cross(carver->normal, vector_subtract(line.to, line.from)), &line);
    if (lone < 0) {
        carver->take(carver->context, facet);
        return;
    }
    const Vector a = facet->at[lone], b = facet->at[(lone + 1) % 3], c = facet->at[(lone + 2) % 3];
    const Facet pieces[3] = {{{a, line.from, line.to}}, {{line.from, b, c}}, {{line.from, c, line.to}}};
    for (int piece = 0; piece < 3; piece++) {
        for (size_t i = first; i < end; i++)
            if (i != chosen)
                add_clipped(cuts, cuts->at[i], &pieces[piece], carver->normal);
        carve_piece(carver, &pieces[piece], end);
        cuts->count = end;
    }
}

void carve(const Facet *facet, Cuts *cuts, void (*take)(void *context, const Facet *piece), void *context) {
    carve_piece(&(Carver){cuts, facet_cross(facet), take, context}, facet, 0);
}
