#include "particles/seeding/region.h"

#include "core/memory.h"
#include "core/random.h"
#include "scene/space.h"

#include <float.h>
#include <stdlib.h>

enum { MOST_TILES = 8192, MOST_DIVISION = 1 << 30, VOLUME_HITS = 2000, VOLUME_TRIES = 1 << 20 };

static Vector tile_size(const Region *region) {
    Vector size = vector_subtract(region->bounds.high, region->bounds.low);
    for (int axis = 0; axis < region->dim; axis++)
        size.at[axis] /= region->division.at[axis];
    return size;
}

// `part` runs from 0 to 1 across the tile.
static Vector tile_point(const Region *region, Vector size, Tile tile, Vector part) {
    Vector point = {0};
    for (int axis = 0; axis < region->dim; axis++)
        point.at[axis] = region->bounds.low.at[axis] + (tile.at[axis] + part.at[axis]) * size.at[axis];
    return point;
}

typedef enum { TILE_EMPTY, TILE_MIXED, TILE_FULL } Content;

static Content tile_content(const Region *region, Tile tile, bool lasts) {
    const Vector size = tile_size(region), centre = tile_point(region, size, tile, (Vector){{0.5, 0.5, 0.5}});
    const double reach = vector_length(size) / 2;
    const double distance =
        region->shape ? shape_sample(region->shape, &region->space, centre, reach).distance : -reach;
    int inside = -1;
    const bool is_clear = obstacles_are_clear(region->obstacles, centre.at, reach, &inside);
    if (distance >= reach || (is_clear && inside >= 0 && !(lasts && obstacles_sweeps(region->obstacles, inside))))
        return TILE_EMPTY;
    return distance <= -reach && is_clear ? TILE_FULL : TILE_MIXED;
}

// Halves every tile, and keeps the halves that may hold some of the region. Returns how many lie wholly inside it.
static int halve_tiles(Region *region, int axis, bool lasts) {
    Tile *halves = ALLOCATE(Tile, 2 * region->tile_count);
    int count = 0, full_count = 0;
    region->division.at[axis] *= 2;
    for (int i = 0; i < 2 * region->tile_count; i++) {
        Tile half = region->tiles[i / 2];
        half.at[axis] = 2 * half.at[axis] + i % 2;
        const Content content = tile_content(region, half, lasts);
        if (content != TILE_EMPTY)
            halves[count++] = half;
        full_count += content == TILE_FULL;
    }
    free(region->tiles);
    region->tiles = halves;
    region->tile_count = count;
    return full_count;
}

static int compare_tiles(const void *first, const void *second) {
    const Tile *a = first, *b = second;
    for (int axis = 2; axis >= 0; axis--)
        if (a->at[axis] != b->at[axis])
            return a->at[axis] < b->at[axis] ? -1 : 1;
    return 0;
}

static void cover(Region *region, bool lasts) {
    region->tiles = ALLOCATE(Tile, 1);
    region->division = (Tile){{1, 1, 1}};
    region->tile_count = 1;
    for (int axis = 0; axis < region->dim; axis++)
        if (region->bounds.high.at[axis] <= region->bounds.low.at[axis])
            region->tile_count = 0;
    for (int full_count = 0; 2 * full_count < region->tile_count && region->tile_count < MOST_TILES;) {
        const int axis = vector_largest_axis(tile_size(region));
        if (region->division.at[axis] == MOST_DIVISION)
            break;
        full_count = halve_tiles(region, axis, lasts);
    }
    qsort(region->tiles, (size_t)region->tile_count, sizeof(Tile), compare_tiles);
}

static Bounds solid_faces(const Domain *domain) {
    Bounds walls = domain_space(domain).walls;
    for (int face = 0; face < FACE_COUNT; face++)
        if (domain->boundaries[face].type == BOUNDARY_INFLOW || domain->boundaries[face].type == BOUNDARY_OUTFLOW)
            (face % 2 ? &walls.high : &walls.low)->at[face / 2] = face % 2 ? INFINITY : -INFINITY;
    return walls;
}

Region region_create(const Scene *scene, const Shape *shape, bool lasts) {
    const Domain *domain = &scene->domain;
    Region region = {scene,
                     shape,
                     domain->size.dim,
                     domain_space(domain),
                     obstacles_create(scene),
                     .domain = domain_bounds(domain),
                     .walls = solid_faces(domain)};
    region.space.walls = EVERYWHERE; // a shape that is filled ends at a wall like anywhere else
    region.slack = 4 * DBL_EPSILON * (vector_length(region.domain.low) + vector_length(region.domain.high));
    region.bounds = shape ? bounds_intersection(shape->bounds, region.domain) : region.domain;
    if (region.dim == 2)
        region.bounds.low.at[2] = region.bounds.high.at[2] = 0;
    for (int i = 0; i < scene->obstacles.count; i++)
        region.changes |= obstacles_sweeps(region.obstacles, i);
    cover(&region, lasts);
    return region;
}

void region_destroy(Region *region) {
    obstacles_destroy(region->obstacles);
    free(region->tiles);
}

static bool is_within(const Region *region, const Bounds *bounds, Vector centre, double radius) {
    for (int axis = 0; axis < region->dim; axis++)
        if (bounds_excess(bounds, centre, axis) + radius > region->slack)
            return false;
    return true;
}

// The obstacle that a ball reaches deepest into; one of -1 and at an infinite distance if it is clear of all.
static Nearest find_obstacle(const Region *region, Vector centre, double radius) {
    int inside = -1;
    if (obstacles_are_clear(region->obstacles, centre.at, radius, &inside) && inside < 0)
        return (Nearest){INFINITY, .obstacle = -1};
    return obstacles_nearest(region->obstacles, centre.at);
}

Intrusion region_intrusion(const Region *region, Vector centre, double radius) {
    const Nearest nearest = find_obstacle(region, centre, radius);
    Intrusion deepest = {radius - nearest.distance,
                         nearest.obstacle < 0 ? NULL : region->scene->obstacles.names[nearest.obstacle]};
    for (int axis = 0; axis < region->dim; axis++) {
        const double depth = bounds_excess(&region->walls, centre, axis) + radius;
        const bool is_high =
            region->walls.high.at[axis] - centre.at[axis] < centre.at[axis] - region->walls.low.at[axis];
        if (depth > deepest.depth)
            deepest = (Intrusion){depth, face_name(2 * axis + is_high)};
    }
    return deepest;
}

bool region_shape_holds(const Region *region, const Shape *shape, Vector point) {
    const double reach = region->space.tolerance;
    const double distance = shape_sample(shape, &region->space, point, reach).distance;
    return fabs(distance) >= reach ? distance < 0
                                   : shape_sample(shape, &region->space, point, INFINITY).distance <= region->slack;
}

bool region_admits(const Region *region, Vector centre, double radius) {
    if (!is_within(region, &region->domain, centre, 0) || !is_within(region, &region->walls, centre, radius) ||
        (region->shape && !region_shape_holds(region, region->shape, centre)))
        return false;
    const double distance = find_obstacle(region, centre, radius).distance;
    return distance > 0 && distance >= radius - region->slack;
}

bool region_refuses(const Region *region, Vector point, bool lasts, Text *reason) {
    if (!is_within(region, &region->domain, point, 0)) {
        *reason = text_format(
            "%s is outside the domain, which runs from %s to %s", text_point(point.at, region->dim).text,
            text_point(region->domain.low.at, region->dim).text, text_point(region->domain.high.at, region->dim).text);
        return true;
    }
    const Nearest nearest = find_obstacle(region, point, 0);
    if (nearest.distance >= -region->space.tolerance ||
        (lasts && obstacles_sweeps(region->obstacles, nearest.obstacle)))
        return false;
    *reason = text_format("%s is inside the obstacle %s", text_point(point.at, region->dim).text,
                          region->scene->obstacles.names[nearest.obstacle]);
    return true;
}

bool region_draw(const Region *region, uint64_t seed, double radius, int tries, Vector *centre) {
    const Vector size = tile_size(region);
    for (uint64_t index = 0; region->tile_count && index < 4 * (uint64_t)tries; index += 4) {
        const Tile tile = region->tiles[(int)(random_uniform(seed, index + 3) * region->tile_count)];
        const Vector part = {
            {random_uniform(seed, index), random_uniform(seed, index + 1), random_uniform(seed, index + 2)}};
        *centre = tile_point(region, size, tile, part);
        if (region_admits(region, *centre, radius))
            return true;
    }
    return false;
}

double region_cover_volume(const Region *region) {
    const Vector size = tile_size(region);
    return region->tile_count ? region->tile_count * size.at[0] * size.at[1] * (region->dim == 3 ? size.at[2] : 1) : 0;
}

double region_volume(const Region *region, double radius) {
    int hits = 0, tries = 0;
    for (; hits < VOLUME_HITS && tries < VOLUME_TRIES; tries++)
        hits += region_draw(region, (uint64_t)tries, radius, 1, &(Vector){0});
    return region_cover_volume(region) * hits / tries;
}
