// The particles that are close to walls and obstacles. They tell the nodes what touches where, since a node feels a
// particle long before the particle reaches a surface. Private to the supports, and local unless marked.
#pragma once

#include "mpm/solid/background.h"

enum { GRIP_OF_OBSTACLES = 3 };

typedef struct {
    Background *background;
    int64_t cells[3];
    unsigned solid_faces;
    bool has_obstacles, obstacles_move;
    double *frictions; // by surface, then by set
    bool is_mixed;     // whether the sets differ in any of them

    // Sums of weight times mass over the particles that touch, on collected nodes.
    Nodes pressing; // times the obstacle's normal, and times 1. Only with obstacles
    Nodes grips;    // times the friction with a face of each axis, and with the obstacle. Only if it is mixed

    struct Watch *watches; // the particles that may reach an obstacle
    size_t watch_count, watch_capacity;
} Fringe;

void fringe_create(Fringe *fringe, Background *background);
void fringe_destroy(Fringe *fringe);

// Once the background has been arranged or restored.
void fringe_arrange(Fringe *fringe);
// Collective. Renews the sums.
void fringe_deposit(Fringe *fringe);
// As supports_expel().
void fringe_expel(Fringe *fringe);

// Infinite for a sticky surface.
static inline double fringe_friction(const Fringe *fringe, int surface, int set) {
    return fringe->frictions[surface * fringe->background->continuum->population.set_count + set];
}

static inline Vector node_place(const Background *background, Node node) {
    Vector place = {0};
    for (int axis = 0; axis < background->dim; axis++)
        place.at[axis] = node.at[axis] * background->continuum->spacing[axis];
    return place;
}
