// A cavity lies wholly in larger parts, and in the file faces the other way from them.
#include "scene/mesh/cavities.h"

#include "core/memory.h"

#include <stdlib.h>

typedef struct {
    const Parts *parts;
    const Shells *shells;
    const bool *is_cavity; // known for the parts that are larger than `inner`
    const Part *inner;
    int depth, depth_in_file;
} Nesting;

static void add_container(void *context, int32_t index, int winding) {
    Nesting *nesting = context;
    const Part *part = &nesting->parts->at[index];
    if (part->volume <= nesting->inner->volume)
        return;
    nesting->depth += nesting->is_cavity[index] ? -1 : 1;
    nesting->depth_in_file += part->was_inverted ? -winding : winding;
}

static bool hollows(Nesting nesting, Vector point) {
    shells_visit(nesting.shells, point, add_container, &nesting);
    return nesting.depth > 0 && (nesting.depth_in_file < 0) != nesting.inner->was_inverted;
}

// It needs solid on both sides of its faces. Vertices are numbered as they are first used, so each is probed once.
static bool is_cavity(Nesting nesting) {
    const Triangles *triangles = &nesting.shells->surface.triangles;
    int32_t newest = -1;
    for (int32_t triangle = nesting.inner->first; triangle < nesting.inner->first + nesting.inner->count; triangle++) {
        const Facet facet = facet_of(triangles, triangle);
        const Vector normal = facet_normal(&facet), centre = facet_centre(&facet);
        if (!hollows(nesting, vector_step(centre, CONTACT, normal)))
            return false;
        const int32_t *corners = triangles->corners[triangle], probed = newest;
        for (int k = 0; k < 3; k++) {
            if (corners[k] > probed && !hollows(nesting, facet.at[k]))
                return false;
            newest = corners[k] > newest ? corners[k] : newest;
        }
        if (newest > probed && !hollows(nesting, vector_step(centre, -CONTACT, normal)))
            return false;
    }
    return true;
}

static int compare_volumes(const void *left, const void *right) {
    const Part *a = *(const Part *const *)left, *b = *(const Part *const *)right;
    return a->volume != b->volume ? (a->volume < b->volume ? 1 : -1) : a->first - b->first;
}

bool *cavities_find(const Parts *parts, const Shells *shells) {
    bool *flags = ALLOCATE(bool, parts->count);
    const Part **by_volume = ALLOCATE(const Part *, parts->count);
    for (size_t i = 0; i < parts->count; i++)
        by_volume[i] = &parts->at[i];
    qsort(by_volume, parts->count, sizeof(const Part *), compare_volumes);
    for (size_t i = 1; i < parts->count; i++)
        flags[by_volume[i] - parts->at] =
            !by_volume[i]->is_assembled && is_cavity((Nesting){parts, shells, flags, by_volume[i]});
    free(by_volume);
    return flags;
}
