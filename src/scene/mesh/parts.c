// Most parts are a single closed patch. Parts that touch share edges or whole walls, which breaks them into several.
// Those are assembled again from a seed: at each open edge the part takes the next patch round that edge on its inner
// side. A patch may serve several parts, as a wall does that two of them share.
#include "scene/mesh/parts.h"

#include "core/memory.h"
#include "scene/mesh/edges.h"
#include "scene/mesh/holes.h"
#include "scene/mesh/patches.h"
#include "scene/mesh/stitch.h"

#include <stdlib.h>
#include <string.h>

// Whatever is thinner on average is round-off: it has no inside, and as a sheet no width.
static const double THINNEST = 1e-6;

typedef struct {
    const Triangles *triangles;
    const int32_t *rings;
    const bool *had_copy; // by triangle
    Patches patches;
    Repairs repairs;
    int32_t *new_index; // by vertex: 1 + its index in the triangles being written, or 0
    // The part in hand.
    Indices taken;  // its patches
    int *sign;      // by patch: 1 if taken as it is, -1 if turned over, 0 if not taken
    Indices covers; // corners of the triangles over its holes
} Assembly;

static int part_direction(const Assembly *assembly, int32_t side) {
    return assembly->sign[assembly->patches.patch_of[side / 3]] *
           patches_direction(&assembly->patches, assembly->triangles, side);
}

// Zero where the part is closed.
static int part_net_direction(const Assembly *assembly, int32_t side) {
    int net = part_direction(assembly, side);
    for (int32_t other = assembly->rings[side]; other != side; other = assembly->rings[other])
        net += part_direction(assembly, other);
    return net;
}

// The angle from one triangle of the part to another round their edge, through the part's inside. One that lies on it
// comes last.
static double inner_angle(const Assembly *assembly, int32_t side, int32_t other) {
    const Triangles *triangles = assembly->triangles;
    const int32_t start = side_start(triangles, side), end = side_end(triangles, side);
    const Vector origin = vertex_of(triangles, start),
                 along = vector_direction(vector_subtract(vertex_of(triangles, end), origin));
    const Vector axis = vector_scale(part_direction(assembly, side) * (start < end ? 1 : -1), along);
    const Vector from = vector_cross(axis, vector_subtract(vertex_of(triangles, side_apex(triangles, side)), origin));
    const Vector to = vector_cross(axis, vector_subtract(vertex_of(triangles, side_apex(triangles, other)), origin));
    const double angle = atan2(vector_dot(axis, vector_cross(to, from)), vector_dot(from, to));
    return angle < FLAT_ANGLE ? angle + 2 * M_PI : angle;
}

static void take(Assembly *assembly, int32_t patch, int sign) {
    assembly->sign[patch] = sign;
    indices_add(&assembly->taken, patch);
}

// Of patches that lie on one another, one that need not turn over is the part's own.
static void continue_across(Assembly *assembly, int32_t side) {
    const int net = part_net_direction(assembly, side);
    int32_t best = -1;
    int best_sign = 0;
    double least = INFINITY;
    for (int32_t other = assembly->rings[side]; net != 0 && other != side; other = assembly->rings[other]) {
        const int32_t patch = assembly->patches.patch_of[other / 3];
        const int direction = patches_net_direction(&assembly->patches, assembly->triangles, assembly->rings, other);
        if (assembly->sign[patch] != 0 || direction == 0)
            continue;
        const int sign = direction * net < 0 ? 1 : -1;
        const double angle = inner_angle(assembly, side, other) - sign * FLAT_ANGLE;
        if (angle < least)
            best = patch, best_sign = sign, least = angle;
    }
    if (best >= 0)
        take(assembly, best, best_sign);
}

static void grow(Assembly *assembly, int32_t seed, int sign) {
    for (size_t i = 0; i < assembly->taken.count; i++)
        assembly->sign[assembly->taken.at[i]] = 0;
    assembly->taken.count = 0;
    take(assembly, seed, sign);
    for (size_t i = 0; i < assembly->taken.count; i++) {
        const Patch *patch = &assembly->patches.at[assembly->taken.at[i]];
        for (int32_t rim = patch->first_rim; rim < patch->first_rim + patch->rim_count; rim++)
            continue_across(assembly, assembly->patches.rims.at[rim]);
    }
}

// Whether the side stands for one of the part's unmatched passes along its edge. Sides that cancel within a patch are
// not on its rim and do not count.
static bool is_border(const Assembly *assembly, int32_t side) {
    const int direction = part_direction(assembly, side);
    int unmatched = direction * part_net_direction(assembly, side);
    for (int32_t other = assembly->rings[side]; other != side; other = assembly->rings[other])
        unmatched -= other < side && part_direction(assembly, other) == direction &&
                     patches_net_direction(&assembly->patches, assembly->triangles, assembly->rings, other) != 0;
    return unmatched > 0;
}

static double taken_area(const Assembly *assembly) {
    double area = 0;
    for (size_t i = 0; i < assembly->taken.count; i++)
        area += assembly->patches.at[assembly->taken.at[i]].area;
    return area;
}

static bool cover_holes(Assembly *assembly) {
    Border *borders = NULL;
    size_t count = 0, capacity = 0;
    for (size_t i = 0; i < assembly->taken.count; i++) {
        const Patch *patch = &assembly->patches.at[assembly->taken.at[i]];
        for (int32_t rim = patch->first_rim; rim < patch->first_rim + patch->rim_count; rim++) {
            const int32_t side = assembly->patches.rims.at[rim];
            if (!is_border(assembly, side))
                continue;
            const int32_t a = side_start(assembly->triangles, side), b = side_end(assembly->triangles, side);
            borders = memory_reserve(borders, &capacity, count + 1, sizeof(Border));
            borders[count++] = (a < b) == (part_direction(assembly, side) > 0) ? (Border){a, b} : (Border){b, a};
        }
    }
    const double area = taken_area(assembly);
    const HoleLimits limits = {assembly->repairs.gap, assembly->repairs.hole_share * area, area / 2};
    assembly->covers.count = 0;
    const bool is_closed = holes_cover(assembly->triangles, borders, count, limits, &assembly->covers);
    free(borders);
    return is_closed;
}

// With only the vertices that are used, in the order of their use, which keeps neighbours near in memory.
static void copy_triangle(const Assembly *assembly, const int32_t corners[3], bool turns, Triangles *to) {
    int32_t copies[3];
    for (int k = 0; k < 3; k++) {
        int32_t *index = &assembly->new_index[corners[k]];
        if (*index == 0)
            *index = 1 + triangles_add_vertex(to, assembly->triangles->vertices[corners[k]]);
        copies[k] = *index - 1;
    }
    triangles_add(to, copies[turns], copies[!turns], copies[2]);
}

// Returns the area that faces as in the file, less that which does not.
static double copy_part(const Assembly *assembly, Triangles *to) {
    double agreement = 0;
    for (size_t i = 0; i < assembly->taken.count; i++) {
        const Patch *patch = &assembly->patches.at[assembly->taken.at[i]];
        const int sign = assembly->sign[assembly->taken.at[i]];
        const int32_t *members = assembly->patches.members + patch->first;
        for (int32_t n = 0; n < patch->count; n++)
            copy_triangle(assembly, assembly->triangles->corners[members[n]],
                          assembly->patches.is_flipped[members[n]] != (sign < 0), to);
        agreement += sign * patch->area;
    }
    for (size_t i = 0; i < assembly->covers.count; i += 3)
        copy_triangle(assembly, assembly->covers.at + i, false, to);
    return agreement;
}

static Part measure_part(const Triangles *closed, int32_t first) {
    Part part = {.first = first, .count = closed->count - first, .box = NOWHERE};
    for (int32_t triangle = first; triangle < closed->count; triangle++) {
        const Facet facet = facet_of(closed, triangle);
        part.volume += vector_dot(facet.at[0], facet_cross(&facet)) / 6;
        for (int k = 0; k < 3; k++)
            bounds_include(&part.box, facet.at[k]);
    }
    return part;
}

void parts_turn_over(Triangles *closed, const Part *part) {
    for (int32_t n = 0; n < part->count; n++) {
        int32_t *corners = closed->corners[part->first + n];
        // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it assumes a part with triangles in an empty mesh
        const int32_t first = corners[0];
        corners[0] = corners[1], corners[1] = first;
    }
}

// Fails if the part stays open, or encloses nothing.
static bool add_part(Assembly *assembly, int32_t seed, int sign, Parts *parts) {
    grow(assembly, seed, sign);
    if (!cover_holes(assembly))
        return false;
    const int32_t first = parts->closed.count;
    const double agreement = copy_part(assembly, &parts->closed);
    Part part = measure_part(&parts->closed, first);
    if (fabs(part.volume) <= THINNEST * taken_area(assembly) / 2) {
        parts->closed.count = first;
        return false;
    }
    part.is_assembled = assembly->taken.count > 1;
    part.was_inverted = part.volume * agreement < 0;
    if (part.volume < 0)
        parts_turn_over(&parts->closed, &part);
    part.volume = fabs(part.volume);
    parts->at = memory_reserve(parts->at, &parts->capacity, parts->count + 1, sizeof part);
    parts->at[parts->count++] = part;
    return true;
}

// What has become of a patch.
typedef struct {
    bool bounds[2]; // a part behind it, and one in front
    int failures;
} Use;

// A wall that the file has twice lies between two parts.
static bool is_shared_wall(const Assembly *assembly, const Patch *patch) {
    for (int32_t n = patch->first; n < patch->first + patch->count; n++)
        if (!assembly->had_copy[assembly->patches.members[n]])
            return false;
    return patch->rim_count > 0;
}

// A seed that faces the wrong way may stray into a fin, so both ways are tried. A patch that has been in several
// failures seeds no more, or an open mesh of many patches would take quadratic time.
static void add_parts(Assembly *assembly, Use *uses, Parts *parts) {
    enum { PATIENCE = 8 };
    for (int32_t seed = 0; seed < assembly->patches.count; seed++)
        for (int way = 0; way < 2; way++) {
            const Use use = uses[seed];
            if (use.bounds[way] || use.failures >= PATIENCE ||
                (use.bounds[!way] && !is_shared_wall(assembly, &assembly->patches.at[seed])))
                continue;
            const bool has_closed = add_part(assembly, seed, way ? -1 : 1, parts);
            for (size_t i = 0; i < assembly->taken.count; i++) {
                const int32_t patch = assembly->taken.at[i];
                uses[patch].bounds[assembly->sign[patch] < 0] |= has_closed;
                uses[patch].failures += !has_closed;
            }
        }
}

static void add_sheet(const Assembly *assembly, const Patch *patch, Parts *parts) {
    const Triangles *triangles = assembly->triangles;
    for (int32_t n = patch->first; n < patch->first + patch->count; n++) {
        const int32_t triangle = assembly->patches.members[n];
        const Facet facet = facet_of(triangles, triangle);
        if (facet_area(&facet) <= THINNEST * bounds_diagonal(facet_box(&facet)))
            continue;
        int32_t side = 3 * triangle;
        while (side < 3 * triangle + 2 && assembly->rings[side] != side)
            side++;
        if (assembly->rings[side] == side)
            indices_add(&parts->openings, parts->sheets.count);
        const int32_t corners[3] = {side_start(triangles, side), side_end(triangles, side), side_apex(triangles, side)};
        copy_triangle(assembly, corners, false, &parts->sheets);
    }
}

Parts parts_find(Triangles *triangles, Repairs repairs) {
    int32_t *rings = stitch(triangles, repairs.gap);
    bool *had_copy = edges_drop_copies(triangles, &rings);
    Assembly assembly = {triangles, rings,
                         had_copy,  patches_find(triangles, rings),
                         repairs,   .new_index = ALLOCATE(int32_t, triangles->vertex_count)};
    assembly.sign = ALLOCATE(int, assembly.patches.count);
    Use *uses = ALLOCATE(Use, assembly.patches.count);
    Parts parts = {0};
    add_parts(&assembly, uses, &parts);
    memset(assembly.new_index, 0, (size_t)triangles->vertex_count * sizeof(int32_t));
    for (int32_t patch = 0; patch < assembly.patches.count; patch++)
        if (!uses[patch].bounds[0] && !uses[patch].bounds[1])
            add_sheet(&assembly, &assembly.patches.at[patch], &parts);
    patches_free(&assembly.patches);
    free(assembly.new_index);
    free(assembly.taken.at);
    free(assembly.sign);
    free(assembly.covers.at);
    free(uses);
    free(had_copy);
    free(rings);
    return parts;
}
