#include "scene/mesh/shells.h"

// A ray may cross any number of parts. One pass counts for those with the lowest numbers, and others take the rest.
enum { PARTS_PER_PASS = 32 };

typedef struct {
    const Shells *shells;
    Vector start;
    int32_t from, to; // the range of parts that this pass counts for
    int count;
    struct {
        int32_t part;
        int winding;
    } tallies[PARTS_PER_PASS];
} Ray;

// Gives up the highest part, which may be the newcomer. Returns the slot that is free, or -1.
static int make_room(Ray *ray, int32_t newcomer) {
    int highest = 0;
    for (int slot = 1; slot < ray->count; slot++)
        highest = ray->tallies[slot].part > ray->tallies[highest].part ? slot : highest;
    const bool is_highest = newcomer > ray->tallies[highest].part;
    ray->to = is_highest ? newcomer : ray->tallies[highest].part;
    return is_highest ? -1 : highest;
}

static void count_crossing(void *context, int32_t triangle) {
    Ray *ray = context;
    const Facet facet = facet_of(&ray->shells->surface.triangles, triangle);
    const int crossing = facet_crossing(&facet, ray->start);
    const int32_t part = ray->shells->part_of[triangle];
    if (crossing == 0 || part < ray->from || part >= ray->to)
        return;
    for (int slot = 0; slot < ray->count; slot++)
        if (ray->tallies[slot].part == part) {
            ray->tallies[slot].winding += crossing;
            return;
        }
    const int slot = ray->count < PARTS_PER_PASS ? ray->count++ : make_room(ray, part);
    if (slot >= 0)
        ray->tallies[slot].part = part, ray->tallies[slot].winding = crossing;
}

void shells_visit(const Shells *shells, Vector point, void (*visit)(void *context, int32_t part, int winding),
                  void *context) {
    for (Ray ray = {.shells = shells, .start = point}; ray.from < INT32_MAX; ray.from = ray.to) {
        ray.to = INT32_MAX, ray.count = 0;
        bvh_visit(&shells->surface.bvh, bounds_above(point), count_crossing, &ray);
        for (int slot = 0; slot < ray.count; slot++)
            if (ray.tallies[slot].winding != 0)
                visit(context, ray.tallies[slot].part, ray.tallies[slot].winding);
    }
}
