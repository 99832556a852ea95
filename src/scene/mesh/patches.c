#include "scene/mesh/patches.h"

#include "core/memory.h"
#include "scene/mesh/edges.h"

#include <stdlib.h>
#include <string.h>

int patches_direction(const Patches *patches, const Triangles *triangles, int32_t side) {
    return (side_start(triangles, side) < side_end(triangles, side)) != patches->is_flipped[side / 3] ? 1 : -1;
}

int patches_net_direction(const Patches *patches, const Triangles *triangles, const int32_t *rings, int32_t side) {
    int net = patches_direction(patches, triangles, side);
    for (int32_t other = rings[side]; other != side; other = rings[other])
        if (patches->patch_of[other / 3] == patches->patch_of[side / 3])
            net += patches_direction(patches, triangles, other);
    return net;
}

// Neighbours face alike when they run along their common edge in opposite directions.
static void flood(Patches *patches, const Triangles *triangles, const int32_t *rings, int32_t seed, Patch *patch) {
    int32_t *members = patches->members + patch->first;
    members[patch->count++] = seed;
    patches->patch_of[seed] = patches->count;
    for (int32_t next = 0; next < patch->count; next++)
        for (int32_t side = 3 * members[next]; side < 3 * members[next] + 3; side++) {
            const int32_t other = rings[side], neighbour = other / 3;
            if (rings[other] != side || patches->patch_of[neighbour] >= 0)
                continue;
            patches->is_flipped[neighbour] =
                patches_direction(patches, triangles, other) == patches_direction(patches, triangles, side);
            patches->patch_of[neighbour] = patches->count;
            members[patch->count++] = neighbour;
        }
}

static void follow_majority(Patches *patches, const Triangles *triangles, Patch *patch) {
    const int32_t *members = patches->members + patch->first;
    double flipped_area = 0;
    for (int32_t i = 0; i < patch->count; i++) {
        const Facet facet = facet_of(triangles, members[i]);
        const double area = facet_area(&facet);
        patch->area += area;
        flipped_area += patches->is_flipped[members[i]] ? area : 0;
    }
    if (flipped_area > patch->area / 2)
        for (int32_t i = 0; i < patch->count; i++)
            patches->is_flipped[members[i]] ^= true;
}

static void find_rim(Patches *patches, const Triangles *triangles, const int32_t *rings, Patch *patch) {
    patch->first_rim = (int32_t)patches->rims.count;
    for (int32_t i = patch->first; i < patch->first + patch->count; i++)
        for (int32_t side = 3 * patches->members[i]; side < 3 * patches->members[i] + 3; side++)
            if (patches_net_direction(patches, triangles, rings, side) != 0)
                indices_add(&patches->rims, side);
    patch->rim_count = (int32_t)patches->rims.count - patch->first_rim;
}

Patches patches_find(const Triangles *triangles, const int32_t *rings) {
    Patches patches = {.at = memory_set_aside((size_t)triangles->count, sizeof(Patch)),
                       .members = ALLOCATE(int32_t, triangles->count),
                       .patch_of = ALLOCATE(int32_t, triangles->count),
                       .is_flipped = ALLOCATE(bool, triangles->count)};
    memset(patches.patch_of, -1, (size_t)triangles->count * sizeof(int32_t));
    for (int32_t seed = 0, placed = 0; seed < triangles->count; seed++) {
        if (patches.patch_of[seed] >= 0)
            continue;
        Patch patch = {.first = placed};
        flood(&patches, triangles, rings, seed, &patch);
        follow_majority(&patches, triangles, &patch);
        find_rim(&patches, triangles, rings, &patch);
        patches.at[patches.count++] = patch;
        placed += patch.count;
    }
    return patches;
}

void patches_free(Patches *patches) {
    free(patches->at);
    free(patches->members);
    free(patches->rims.at);
    free(patches->patch_of);
    free(patches->is_flipped);
}
