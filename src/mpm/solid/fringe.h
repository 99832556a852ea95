// The particles that are close to walls and obstacles. They tell the nodes what touches where, since a node feels a
// particle long before the particle reaches a surface. Private to the supports, and local unless marked.
#pragma once

#include "mpm/solid/background.h"

typedef struct {
    Background *background;
    int64_t cells[3];
    double widest_cell;
    double sight; // in cells: how far from obstacles particles are ever sought
    unsigned solid_faces;
    bool has_obstacles;
    double *frictions; // by surface, then by set
    bool is_mixed;     // whether the sets differ in any of them

    // Sums of weight times mass over the particles that touch, on collected nodes.
    Nodes pressing; // times the obstacle's normal, and times 1. Only with obstacles
    // Only if it is mixed, for a face of each axis and for the obstacles: times the friction, and times 1.
    Nodes grips, masses;

    const Column *marks; // of the present fringe_mark()

    struct Watch *watches; // the particles that may reach an obstacle
    size_t watch_count, watch_capacity;
    double listed_at; // the obstacles' odometer then
} Fringe;

void fringe_create(Fringe *fringe, Background *background);
void fringe_destroy(Fringe *fringe);

// Once the background has been arranged or restored.
void fringe_arrange(Fringe *fringe);
// Collective. Renews the sums.
void fringe_deposit(Fringe *fringe);
// Only with a liquid. Sets the column to 1 for the particles whose nodes reach into an obstacle, and else to 0.
void fringe_mark(Fringe *fringe, const Column *marks);
// As supports_expel().
void fringe_expel(Fringe *fringe);

bool fringe_is_sticky(const Fringe *fringe, int surface);
// Of the particles that touch the surface at this node, weighted by their mass. Infinite if it is sticky.
double fringe_friction(const Fringe *fringe, int surface, int64_t node);

// The number, along its axis, of a face's nodes.
static inline int64_t fringe_plane(const Fringe *fringe, int face) {
    return face % 2 ? fringe->cells[face / 2] : 0;
}

static inline Vector node_place(const Background *background, Node node) {
    Vector place = {0};
    for (int axis = 0; axis < background->dim; axis++)
        place.at[axis] = node.at[axis] * background->continuum->spacing[axis];
    return place;
}
