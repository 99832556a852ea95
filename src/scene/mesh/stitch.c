// An edge that lacks a triangle is loose. The vertices of loose edges are welded to one another, and those
// that are left split the loose edge that passes them. Narrow gaps are closed before wider ones are looked for, so that
// detail survives wherever the mesh is sound.
#include "scene/mesh/stitch.h"

#include "core/memory.h"
#include "scene/mesh/bvh.h"
#include "scene/mesh/edges.h"

#include <stdlib.h>
#include <string.h>

// A gap is narrow beside the edges that border it. Otherwise it is a feature, such as the rim of a fine sheet.
static const double GAP_PER_EDGE = 0.3;
// Vertices this near are one, whatever their edges.
static const double ROUND_OFF = 1e-6;

typedef struct {
    Triangles *triangles;
    double *shortest; // by vertex, of its edges in the file; the short ones that stitching makes are no features
    int32_t *rings;
    bool *is_loose; // by vertex
    Indices edges;  // a side of each edge at a loose vertex
    Bvh bvh;        // of those
    Indices found;
} Seams;

static Bounds edge_box(const void *context, int32_t edge) {
    const Seams *seams = context;
    const Vector start = vertex_of(seams->triangles, side_start(seams->triangles, seams->edges.at[edge]));
    Bounds box = {start, start};
    bounds_include(&box, vertex_of(seams->triangles, side_end(seams->triangles, seams->edges.at[edge])));
    return box;
}

static double *find_shortest(const Triangles *triangles) {
    double *shortest = ALLOCATE(double, triangles->vertex_count);
    for (int32_t side = 0; side < 3 * triangles->count; side++) {
        const int32_t ends[2] = {side_start(triangles, side), side_end(triangles, side)};
        const double length = vector_distance(vertex_of(triangles, ends[0]), vertex_of(triangles, ends[1]));
        for (int end = 0; end < 2 && length > ROUND_OFF; end++)
            if (shortest[ends[end]] == 0 || length < shortest[ends[end]])
                shortest[ends[end]] = length;
    }
    return shortest;
}

static void renew_seams(Seams *seams) {
    const Triangles *triangles = seams->triangles;
    free(seams->rings);
    seams->rings = edges_link(triangles);
    seams->edges.count = 0;
    memset(seams->is_loose, 0, (size_t)triangles->vertex_count * sizeof(bool));
    for (int32_t side = 0; side < 3 * triangles->count; side++)
        if (edges_is_loose(triangles, seams->rings, side))
            seams->is_loose[side_start(triangles, side)] = seams->is_loose[side_end(triangles, side)] = true;
    for (int32_t side = 0; side < 3 * triangles->count; side++)
        if (seams->rings[side] >= side &&
            (seams->is_loose[side_start(triangles, side)] || seams->is_loose[side_end(triangles, side)]))
            indices_add(&seams->edges, side);
    bvh_free(&seams->bvh);
    seams->bvh = bvh_build((int32_t)seams->edges.count, edge_box, seams);
}

// Fills `found` with a side of each edge that may come within the gap.
static void find_sides_near(Seams *seams, Vector point, double gap) {
    bvh_find(&seams->bvh, bounds_widen((Bounds){point, point}, gap), &seams->found);
    for (size_t i = 0; i < seams->found.count; i++)
        seams->found.at[i] = seams->edges.at[seams->found.at[i]];
}

// The nearest earlier vertex that may be welded to this one, or else itself.
static int32_t weld_partner(Seams *seams, int32_t vertex, double gap) {
    const Triangles *triangles = seams->triangles;
    const Vector point = vertex_of(triangles, vertex);
    double reach = fmax(ROUND_OFF, fmin(gap, GAP_PER_EDGE * seams->shortest[vertex]));
    int32_t partner = vertex;
    find_sides_near(seams, point, reach);
    for (size_t i = 0; i < 2 * seams->found.count; i++) {
        const int32_t other = (i % 2 ? side_end : side_start)(triangles, seams->found.at[i / 2]);
        const double distance = vector_distance(point, vertex_of(triangles, other));
        if (other < vertex && seams->is_loose[other] && distance < reach &&
            distance < fmax(ROUND_OFF, GAP_PER_EDGE * seams->shortest[other]))
            partner = other, reach = distance;
    }
    return partner;
}

static bool weld(Seams *seams, double gap) {
    Triangles *triangles = seams->triangles;
    int32_t *target = ALLOCATE(int32_t, triangles->vertex_count);
    bool has_welded = false;
    for (int32_t vertex = 0; vertex < triangles->vertex_count; vertex++) {
        target[vertex] = vertex;
        if (seams->is_loose[vertex])
            target[vertex] = target[weld_partner(seams, vertex, gap)];
        has_welded |= target[vertex] != vertex;
    }
    const int32_t count = triangles->count;
    triangles->count = 0;
    for (int32_t triangle = 0; triangle < count; triangle++) {
        const int32_t *corners = triangles->corners[triangle];
        triangles_add(triangles, target[corners[0]], target[corners[1]], target[corners[2]]);
    }
    free(target);
    return has_welded;
}

// A vertex that belongs in a side.
typedef struct {
    int32_t side, vertex;
    double fraction;
} Junction;

typedef struct {
    Junction *at;
    size_t count, capacity;
} Junctions;

static int compare_junctions(const void *left, const void *right) {
    const Junction *a = left, *b = right;
    if (a->side != b->side)
        return a->side - b->side;
    return a->fraction != b->fraction ? (a->fraction > b->fraction ? 1 : -1) : a->vertex - b->vertex;
}

// For every triangle on the edge.
static void add_junction(const Seams *seams, Junction junction, Junctions *junctions) {
    int32_t side = junction.side;
    do {
        const bool is_along = side_start(seams->triangles, side) == side_start(seams->triangles, junction.side);
        junctions->at = memory_reserve(junctions->at, &junctions->capacity, junctions->count + 1, sizeof junction);
        junctions->at[junctions->count++] =
            (Junction){side, junction.vertex, is_along ? junction.fraction : 1 - junction.fraction};
        side = seams->rings[side];
    } while (side != junction.side);
}

// The vertex belongs in every edge that runs through it, since the seams of parts that touch lie on one another; or
// else in the nearest loose edge. It keeps further than the share `ends` from either end.
static void add_junctions_of(Seams *seams, int32_t vertex, double gap, double ends, Junctions *junctions) {
    const Triangles *triangles = seams->triangles;
    const Vector point = vertex_of(triangles, vertex);
    Junction nearest = {.side = -1};
    find_sides_near(seams, point, fmax(gap, ROUND_OFF));
    for (size_t i = 0; i < seams->found.count; i++) {
        const int32_t side = seams->found.at[i];
        const Vector start = vertex_of(triangles, side_start(triangles, side));
        const Vector end = vertex_of(triangles, side_end(triangles, side));
        const Junction junction = {side, vertex, segment_fraction(start, end, point)};
        const double distance = vector_distance(point, vector_between(start, end, junction.fraction));
        const double share = fmin(junction.fraction, 1 - junction.fraction);
        const bool is_own = side_apex(triangles, side) == vertex && seams->rings[side] == side;
        if (share <= ends || distance >= GAP_PER_EDGE * share * vector_distance(start, end))
            continue;
        if (distance < ROUND_OFF) {
            add_junction(seams, junction, junctions);
            nearest.side = -1, gap = 0;
        } else if (distance < gap && !is_own && edges_is_loose(triangles, seams->rings, side)) {
            nearest = junction, gap = distance;
        }
    }
    if (nearest.side >= 0)
        add_junction(seams, nearest, junctions);
}

// A corner of a triangle, and the junctions on the way to the next.
typedef struct {
    int32_t vertex;
    const Junction *junctions;
    size_t count;
} Leg;

static void add_split(Triangles *triangles, Leg a, Leg b, Leg c) {
    if (a.count + b.count + c.count == 0) {
        triangles_add(triangles, a.vertex, b.vertex, c.vertex);
    } else if (a.count == 0) {
        add_split(triangles, b, c, a);
    } else {
        const size_t half = a.count / 2;
        const int32_t middle = a.junctions[half].vertex;
        add_split(triangles, (Leg){a.vertex, a.junctions, half}, (Leg){middle}, c);
        add_split(triangles, (Leg){middle, a.junctions + half + 1, a.count - half - 1}, b, (Leg){c.vertex});
    }
}

static void insert_junctions(Triangles *triangles, Junctions junctions) {
    qsort(junctions.at, junctions.count, sizeof(Junction), compare_junctions);
    const Triangles before = *triangles;
    *triangles = (Triangles){
        .vertex_count = before.vertex_count, .vertices = before.vertices, .vertex_capacity = before.vertex_capacity};
    size_t next = 0;
    for (int32_t triangle = 0; triangle < before.count; triangle++) {
        Leg legs[3];
        for (int k = 0; k < 3; k++) {
            legs[k] = (Leg){before.corners[triangle][k], junctions.at + next};
            for (; next < junctions.count && junctions.at[next].side == 3 * triangle + k; next++)
                legs[k].count++;
        }
        add_split(triangles, legs[0], legs[1], legs[2]);
    }
    free(before.corners);
}

static bool split(Seams *seams, double gap, double ends) {
    Junctions junctions = {0};
    for (int32_t vertex = 0; vertex < seams->triangles->vertex_count; vertex++)
        if (seams->is_loose[vertex])
            add_junctions_of(seams, vertex, gap, ends, &junctions);
    if (junctions.count > 0)
        insert_junctions(seams->triangles, junctions);
    free(junctions.at);
    return junctions.count > 0;
}

// One weld or split can open the way for another, but a few rounds settle all that can be settled. Before the last
// width, whatever is in doubt waits: a vertex by the end of an edge may yet be welded to it across a wider gap.
static void close_gaps(Seams *seams, double gap, bool is_last) {
    enum { ROUNDS = 4 };
    for (int round = 0; round < (is_last ? ROUNDS : 1) && seams->edges.count > 0 && weld(seams, gap); round++)
        renew_seams(seams);
    for (int round = 0; round < ROUNDS && seams->edges.count > 0 && split(seams, gap, is_last ? 0 : 0.05); round++)
        renew_seams(seams);
}

int32_t *stitch(Triangles *triangles, double widest_gap) {
    Seams seams = {triangles, find_shortest(triangles), .is_loose = ALLOCATE(bool, triangles->vertex_count)};
    renew_seams(&seams);
    close_gaps(&seams, widest_gap / 400, false);
    close_gaps(&seams, widest_gap / 20, false);
    close_gaps(&seams, widest_gap, true);
    free(seams.shortest);
    free(seams.edges.at);
    free(seams.is_loose);
    free(seams.found.at);
    bvh_free(&seams.bvh);
    return seams.rings;
}
