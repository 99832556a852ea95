// Nodes along a polyline. Springs join each to the next (stretch) and to the next but one (bend). The latter are at
// rest where the rope is straight, so the corners of the line leave no kinks in it.
#include "particles/springs/patterns/pattern.h"

#include "scene/mesh/facet.h"

#include <stdlib.h>

const Option ROPE_PATTERN_OPTIONS[] = {
    {"points", OPTION_POINTS, offsetof(RopePattern, points), .required = true, .unit = "length",
     .help = "The line that it starts on, with straight pieces between these."},
    {"nodes", OPTION_INTEGER, offsetof(RopePattern, nodes), .range = FROM_TO(2, 1e9),
     .help = "So many are spread evenly along that line. If absent, there is one at each point."},
    THICKNESS_OPTION("Its diameter."),
    {"length", OPTION_NUMBER, offsetof(RopePattern, length), .range = ABOVE(0), .unit = "length",
     .help = "Its length at rest, if that is not the one that it starts with."},
    {"end_masses", OPTION_NUMBERS, offsetof(RopePattern, end_masses), .range = AT_LEAST(0), .unit = "mass",
     .help = "What its first node and its last carry, besides their share of the rope."},
    {0},
};

static Vector point_of(const RopePattern *rope, int64_t index) {
    return vector_from(rope->points.positions[index]);
}

static Vector place(const Pattern *pattern, int64_t id) {
    const RopePattern *rope = (const RopePattern *)pattern;
    int64_t low = 0, high = rope->points.count - 1;
    if (rope->nodes < 0 || id == pattern->count - 1)
        return point_of(rope, rope->nodes < 0 ? id : high);
    const double *distances = rope->distances, distance = distances[high] * (double)id / (double)(pattern->count - 1);
    while (high - low > 1)
        *(distances[(low + high) / 2] <= distance ? &low : &high) = (low + high) / 2;
    return vector_between(point_of(rope, low), point_of(rope, high),
                          (distance - distances[low]) / (distances[high] - distances[low]));
}

// From a node to the next; 0 beyond the ends.
static double drawn_edge(const Pattern *pattern, int64_t id) {
    return id >= 0 && id + 1 < pattern->count ? vector_distance(place(pattern, id), place(pattern, id + 1)) : 0;
}

static bool measure_line(RopePattern *rope, const char *key, Error *error) {
    rope->distances = ALLOCATE(double, rope->points.count);
    for (int64_t i = 1; i < rope->points.count; i++) {
        rope->distances[i] = rope->distances[i - 1] + vector_distance(point_of(rope, i - 1), point_of(rope, i));
        if (rope->distances[i] == rope->distances[i - 1])
            return error_at_key(error, text_format("%s.rope.points[%lld]", key, (long long)i).text,
                                "is the same as the point before it");
    }
    return rope->points.count > 1 ||
           error_at_key(error, text_format("%s.rope.points", key).text, "a rope needs at least 2");
}

static bool prepare(Pattern *pattern, const char *key, int dim, Error *error) {
    (void)dim;
    RopePattern *rope = (RopePattern *)pattern;
    if (pattern->has_shear)
        return error_at_key(error, text_format("%s.stiffness.shear", key).text, "a rope has only stretch and bend");
    if (rope->end_masses.count && rope->end_masses.count != 2)
        return error_at_key(error, text_format("%s.rope.end_masses", key).text,
                            "expected a list of 2, for the first node and the last");
    if (!measure_line(rope, key, error))
        return false;
    pattern->dim = 1;
    pattern->count = rope->nodes < 0 ? rope->points.count : rope->nodes;
    pattern->shortest = INFINITY;
    double drawn = 0;
    for (int64_t id = 0; id + 1 < pattern->count; id++) {
        const double edge = drawn_edge(pattern, id);
        drawn += edge;
        pattern->shortest = smaller(pattern->shortest, edge);
        pattern->longest = larger(pattern->longest, pattern->count > 2 ? 2 * edge : edge);
    }
    rope->slackness = isnan(rope->length) ? 1 : rope->length / drawn;
    return true;
}

static void describe(const Pattern *pattern, int64_t id, NodeShare *share) {
    const RopePattern *rope = (const RopePattern *)pattern;
    const double before = rope->slackness * drawn_edge(pattern, id - 1),
                 after = rope->slackness * drawn_edge(pattern, id),
                 beyond = rope->slackness * drawn_edge(pattern, id + 1);
    const bool is_end = id == 0 || id == pattern->count - 1;
    *share = (NodeShare){(before + after) / 2, (before + after) / (is_end ? 1 : 2),
                         is_end && rope->end_masses.count ? rope->end_masses.values[id > 0] : 0};
    if (after > 0)
        share_add_tie(share, (Tie){TIE_STRETCH, id + 1, NO_NODE, after});
    if (beyond > 0)
        share_add_tie(share, (Tie){TIE_BEND, id + 2, NO_NODE, after + beyond});
}

static void destroy(Pattern *pattern) {
    free(((RopePattern *)pattern)->distances);
}

const PatternKind ROPE_PATTERN = {"rope", prepare, place, describe, destroy};
