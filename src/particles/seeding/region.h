// Where particles may be put: inside the domain and a shape, and clear of all solids. Points are in the case's
// coordinates. Local, and the same on every rank.
#pragma once

#include "core/text.h"
#include "scene/obstacles.h"
#include "scene/shapes/shape.h"

typedef struct {
    int32_t at[3];
} Tile;

typedef struct {
    const Scene *scene;
    const Shape *shape; // NULL for the whole domain
    int dim;
    Space space;
    Obstacles *obstacles;
    bool changes;  // an obstacle sweeps through space
    double slack;  // the round-off of a coordinate
    Bounds domain; // the next lies within it, and holds the shape
    Bounds bounds;
    Bounds walls; // infinite where a face is not solid

    // Equal boxes that cover the region closely, so that the work follows its size and not that of its bounds. They are
    // ordered by z, then y, then x.
    Tile *tiles;
    int tile_count;
    Tile division; // of the bounds
} Region;

static inline Vector region_point(Points points, int64_t index) {
    return vector_from(points.positions[index]);
}

// As at time zero. If it `lasts`, it covers the places that moving obstacles may free. The arguments outlive it.
Region region_create(const Scene *scene, const Shape *shape, bool lasts);
void region_destroy(Region *region);

// How far a ball reaches into a solid, and into which; not above zero if it is clear of all.
typedef struct {
    double depth;
    const char *solid;
} Intrusion;

Intrusion region_intrusion(const Region *region, Vector centre, double radius);
// Whether a shape, which need not be its own, holds the point.
bool region_shape_holds(const Region *region, const Shape *shape, Vector point);
// Whether the centre lies in the domain and the shape, and the ball is clear of the solids.
bool region_admits(const Region *region, Vector centre, double radius);
// What is wrong with a point that the case spells out, as in "(2, 0) is outside the domain"; false if nothing is.
// Obstacles that sweep are passed over if the point `lasts`.
bool region_refuses(const Region *region, Vector point, bool lasts, Text *reason);

// A place that it admits, evenly spread and a function of the seed. False if so many tries find none.
bool region_draw(const Region *region, uint64_t seed, double radius, int tries, Vector *centre);
// That of the tiles.
double region_cover_volume(const Region *region);
// An estimate, for the centres of balls of this radius.
double region_volume(const Region *region, double radius);
