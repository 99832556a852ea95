// Contacts are joined only if they lie in one plane. Their gaps then vary linearly, so the outermost stand for all.
#include "rigid/collide/obstacles/gathering.h"

// The cosine of half a degree.
static const double SAME_NORMAL = 0.99996;

void gathering_start(Gathering *gathering, int room, const Convex *body) {
    gathering->count = 0;
    gathering->room = room;
    gathering->dim = body->dim;
    gathering->thickness = 2 * body->inner_radius;
}

static int find_plane(const Gathering *gathering, int surface, Vector place, Vector normal) {
    for (int i = 0; i < gathering->count; i++) {
        const Vector known = gathering->heaps[i].patch.normal;
        if (gathering->heaps[i].surface == surface && vector_dot(known, normal) > SAME_NORMAL &&
            fabs(vector_dot(known, place) - gathering->heaps[i].height) < FLUSH_SLACK * gathering->thickness)
            return i;
    }
    return -1;
}

static int find_room(Gathering *gathering, double gap) {
    if (gathering->count < gathering->room)
        return gathering->count++;
    int furthest = -1;
    for (int i = 0; i < gathering->count; i++)
        if (gathering->heaps[i].least_gap > gap)
            furthest = i, gap = gathering->heaps[i].least_gap;
    return furthest;
}

static void add_points(Patch *patch, const Manifold *manifold) {
    for (int k = 0; k < manifold->count; k++)
        patch_add(patch, manifold->points[k], manifold->gaps[k]);
}

static void thin_out(Patch *patch, double thickness) {
    Manifold kept;
    patch_reduce(patch, INFINITY, thickness, &kept);
    patch->count = 0;
    add_points(patch, &kept);
}

void gathering_add(Gathering *gathering, int surface, const Manifold *manifold) {
    const double gap = manifold_least_gap(manifold);
    const Vector normal = manifold->normal, place = manifold_nearest_place(manifold);
    int index = find_plane(gathering, surface, place, normal);
    const bool is_new = index < 0;
    if (is_new && (index = find_room(gathering, gap)) < 0)
        return;
    Gathered *heap = &gathering->heaps[index];
    if (is_new)
        heap->patch.count = 0;
    if (is_new || gap < heap->least_gap) {
        heap->surface = surface;
        heap->height = vector_dot(normal, place);
        heap->least_gap = gap;
        heap->patch.normal = normal;
    }
    if (heap->patch.count + manifold->count > MOST_PATCH_POINTS)
        thin_out(&heap->patch, gathering->thickness);
    add_points(&heap->patch, manifold);
}

// The two that lie furthest apart along the side, unless one between them is clearly deeper.
static void keep_two(Manifold *manifold, double thickness) {
    const Vector along = vector_cross(manifold->normal, vector_along(2, 1));
    const int deepest = deepest_of(manifold->gaps, manifold->count);
    int ends[2] = {0, 0};
    double places[MOST_POINTS];
    for (int k = 0; k < manifold->count; k++) {
        places[k] = vector_dot(manifold->points[k], along);
        ends[0] = places[k] < places[ends[0]] ? k : ends[0];
        ends[1] = places[k] > places[ends[1]] ? k : ends[1];
    }
    if (manifold->gaps[deepest] + GAP_SLACK * thickness < smaller(manifold->gaps[ends[0]], manifold->gaps[ends[1]]))
        ends[2 * places[deepest] > places[ends[0]] + places[ends[1]]] = deepest;
    *manifold = (Manifold){2,
                           manifold->normal,
                           {manifold->points[ends[0]], manifold->points[ends[1]]},
                           {manifold->gaps[ends[0]], manifold->gaps[ends[1]]}};
}

int gathering_finish(Gathering *gathering, Vector centre, Meeting meetings[]) {
    for (int i = 0; i < gathering->count; i++) {
        Manifold *manifold = &meetings[i].manifold;
        meetings[i].surface = gathering->heaps[i].surface;
        patch_reduce(&gathering->heaps[i].patch, INFINITY, gathering->thickness, manifold);
        if (gathering->dim == 2 && manifold->count > 2)
            keep_two(manifold, gathering->thickness);
        for (int k = 0; k < manifold->count; k++)
            manifold->points[k] = vector_add(manifold->points[k], centre);
    }
    return gathering->count;
}
