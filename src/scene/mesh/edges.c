#include "scene/mesh/edges.h"

#include "core/memory.h"
#include "core/random.h"
#include "scene/mesh/facet.h"

#include <stdlib.h>
#include <string.h>

static uint64_t edge_key(const Triangles *triangles, int32_t side) {
    const uint64_t start = (uint64_t)side_start(triangles, side), end = (uint64_t)side_end(triangles, side);
    return start < end ? start << 32 | end : end << 32 | start;
}

// Each ring runs from its lowest side to its highest, and then downwards.
int32_t *edges_link(const Triangles *triangles) {
    const size_t size = 4 * (size_t)triangles->count + 1;
    int32_t *lowest = ALLOCATE(int32_t, size); // a hash table of 1 + side
    int32_t *rings = ALLOCATE(int32_t, 3 * (size_t)triangles->count);
    for (int32_t side = 0; side < 3 * triangles->count; side++) {
        const uint64_t key = edge_key(triangles, side);
        size_t slot = random_mix(key) % size;
        while (lowest[slot] && edge_key(triangles, lowest[slot] - 1) != key)
            slot = (slot + 1) % size;
        if (!lowest[slot])
            lowest[slot] = 1 + side, rings[side] = side;
        rings[side] = rings[lowest[slot] - 1];
        rings[lowest[slot] - 1] = side;
    }
    free(lowest);
    return rings;
}

// Along the normal that the side's triangle would have if it ran from `start` to `end`.
static Vector wing(const Triangles *triangles, int32_t start, int32_t end, int32_t side) {
    return facet_cross(&(Facet){
        {vertex_of(triangles, start), vertex_of(triangles, end), vertex_of(triangles, side_apex(triangles, side))}});
}

static bool lie_on_one_another(const Triangles *triangles, int32_t side, int32_t other) {
    const int32_t start = side_start(triangles, side), end = side_end(triangles, side);
    const Vector a = wing(triangles, start, end, side), b = wing(triangles, start, end, other);
    return vector_dot(a, b) > 0 && vector_length(vector_cross(a, b)) <= FLAT_ANGLE * vector_dot(a, b);
}

bool edges_is_loose(const Triangles *triangles, const int32_t *rings, int32_t side) {
    if (rings[side] < side)
        return false;
    bool is_odd = true, is_alone = true;
    for (int32_t other = rings[side]; other != side; other = rings[other]) {
        is_odd = !is_odd;
        is_alone = is_alone && lie_on_one_another(triangles, side, other);
    }
    return is_odd || is_alone;
}

// The next copy round the ring, which is a later one only for the first of them; or the triangle itself.
static int32_t next_copy(const Triangles *triangles, const int32_t *rings, int32_t triangle) {
    int32_t other = rings[3 * (size_t)triangle];
    while (side_apex(triangles, other) != side_apex(triangles, 3 * triangle))
        other = rings[other];
    return other / 3;
}

bool *edges_drop_copies(Triangles *triangles, int32_t **rings) {
    int32_t *copies = ALLOCATE(int32_t, triangles->count), kept = 0;
    bool *had_copy = ALLOCATE(bool, triangles->count);
    for (int32_t triangle = 0; triangle < triangles->count; triangle++)
        copies[triangle] = next_copy(triangles, *rings, triangle);
    for (int32_t triangle = 0; triangle < triangles->count; triangle++)
        if (copies[triangle] >= triangle) {
            had_copy[kept] = copies[triangle] > triangle;
            memmove(triangles->corners[kept++], triangles->corners[triangle], sizeof *triangles->corners);
        }
    free(copies);
    if (kept < triangles->count) {
        triangles->count = kept;
        free(*rings);
        *rings = edges_link(triangles);
    }
    return had_copy;
}
