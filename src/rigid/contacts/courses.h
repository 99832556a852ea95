// Where the bodies are heading in a pass, and which of them may meet. Local unless marked.
#pragma once

#include "rigid/slots.h"

// What a body will do if nothing stops it.
typedef struct {
    const Convex *convex;
    uint64_t key;
    Frame frame;
    Vector move;
    double distance, bulge; // the length of that, and how far its surface may reach out besides
    double swing;           // how far its surface turns
} Course;

// Its owner sets the world, and zeroes the rest.
typedef struct {
    World *world;
    double dt;
    Course *items; // for each row and ghost
    struct Swept *sweeps;
    int32_t *starts, *partners; // those of each row with a higher key
    size_t capacity, sweep_capacity, start_capacity, partner_capacity;
} Courses;

// Collective. Gathers the ghosts, and the pairs that may meet within `dt`.
void courses_survey(Courses *courses, Vector gravity, double dt);
// Whether a body has left the space that was searched by so much that it may have passed through something.
bool courses_have_strays(const Courses *courses, const Slots *slots);
void courses_destroy(Courses *courses);
