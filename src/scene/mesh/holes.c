#include "scene/mesh/holes.h"

#include "core/memory.h"

#include <stdlib.h>

static int compare_borders(const void *left, const void *right) {
    const Border *a = left, *b = right;
    return a->start != b->start ? a->start - b->start : a->end - b->end;
}

// As many borders leave a vertex as reach it, so a walk always finds one.
static size_t unused_border_from(const Border *borders, size_t count, const bool *is_used, int32_t vertex) {
    size_t low = 0;
    for (size_t high = count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (borders[middle].start < vertex)
            low = middle + 1;
        else
            high = middle;
    }
    while (is_used[low])
        low++;
    return low;
}

static double span(const Triangles *triangles, const Indices *loop, size_t i, size_t j) {
    return vector_distance(vertex_of(triangles, loop->at[i % loop->count]),
                           vertex_of(triangles, loop->at[j % loop->count]));
}

// Where the loop turns back most sharply: the end of a slit.
static size_t sharpest_corner(const Triangles *triangles, const Indices *loop) {
    size_t sharpest = 0;
    double least = INFINITY;
    for (size_t i = 1; i <= loop->count; i++) {
        const double before = span(triangles, loop, i - 1, i), after = span(triangles, loop, i, i + 1);
        const double across = span(triangles, loop, i - 1, i + 1);
        const double cosine_of_turn = (across * across - before * before - after * after) / (2 * before * after);
        if (cosine_of_turn < least)
            sharpest = i, least = cosine_of_turn;
    }
    return sharpest;
}

// Closes a loop like a zip, always by the shorter of the two next rungs. Returns the area that it adds.
static double zip(const Triangles *triangles, const Indices *loop, Indices *corners) {
    double area = 0;
    for (size_t ahead = sharpest_corner(triangles, loop), behind = ahead + loop->count; ahead + 1 < behind;) {
        const bool advances = span(triangles, loop, ahead + 1, behind) < span(triangles, loop, ahead, behind - 1);
        const size_t places[3] = {behind, advances ? ahead + 1 : behind - 1, ahead};
        Facet facet;
        for (int k = 0; k < 3; k++) {
            indices_add(corners, loop->at[places[k] % loop->count]);
            facet.at[k] = vertex_of(triangles, loop->at[places[k] % loop->count]);
        }
        area += facet_area(&facet);
        ahead += advances, behind -= !advances;
    }
    return area;
}

bool holes_cover(const Triangles *triangles, Border *borders, size_t count, HoleLimits limits, Indices *corners) {
    if (count == 0)
        return true;
    qsort(borders, count, sizeof(Border), compare_borders);
    bool *is_used = ALLOCATE(bool, count);
    Indices loop = {0};
    for (size_t first = 0; first < count && limits.area >= 0; first++) {
        if (is_used[first])
            continue;
        double perimeter = 0;
        loop.count = 0;
        for (size_t next = first;; next = unused_border_from(borders, count, is_used, borders[next].end)) {
            is_used[next] = true;
            indices_add(&loop, borders[next].start);
            perimeter +=
                vector_distance(vertex_of(triangles, borders[next].start), vertex_of(triangles, borders[next].end));
            if (borders[next].end == borders[first].start)
                break;
        }
        const double area = zip(triangles, &loop, corners);
        limits.total -= area;
        if (area > limits.width * perimeter / 2)
            limits.area -= area;
    }
    free(is_used);
    free(loop.at);
    return limits.area >= 0 && limits.total >= 0;
}
