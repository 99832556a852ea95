// A body beside one obstacle, in the frame in which the case gives the obstacle's shape. Private to this folder and to
// surroundings.c. Local.
#pragma once

#include "rigid/collide/obstacles/catalogue.h"
#include "rigid/collide/obstacles/gathering.h"
#include "rigid/collide/separation.h"
#include "scene/shapes/kind.h"

// A shape or, with the sign -1, everything but it.
typedef struct {
    const Shape *shape;
    double sign;
} Region;

typedef struct {
    Placed body;
    double margin;
    const Space *space;
    const Obstacles *obstacles;
    const Appearance *appearance;
    const Catalogue *catalogue;
    Gathering *gathering;
    Region piece, cutter; // if the latter has a shape, it is an intersection that leaves only some of the former
} Site;

// A box along the body's axes.
typedef struct {
    Vector centre, half;
} Cell;

static inline double site_reach(const Site *site) {
    return site->body.convex->outer_radius + site->margin;
}

// site.c. The nearest surface of a region, and that of all obstacles together.
Sample site_sample(const Site *site, Region region, Vector point);
Sample site_sample_all(const Site *site, Vector point);
// Keeps the points of a manifold that lie on the obstacle, and on the side of it that faces the body.
void site_report(const Site *site, const Manifold *manifold);

// pieces.c. Reports all contacts with a region.
void pieces_meet(const Site *whole, Region region);
// How many parts of an intersection may have a surface within `reach` of a point; 0 if nothing of it is there.
int pieces_crossing(const Site *site, Region intersection, Vector point, double reach);
// Whether the surfaces of two may cut each other in a cell.
bool pieces_may_cut(const Site *site, Region intersection, Cell cell);

// bulges.c. With a shape of the catalogue, and with a mesh or a heightfield.
void bulges_meet_solid(const Site *site, const Shape *shape);
void bulges_meet_facets(const Site *site, Region region);

// hollows.c. With a half-space, the outside of a convex shape, or the body's corners alone with an expression.
void hollows_meet(const Site *site, Region region);

// ridges.c. With an expression, or with the edges along which the parts of an intersection cut each other.
void ridges_meet(const Site *site, Region region);
