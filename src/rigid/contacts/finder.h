// Finds the contacts that may act during a pass, with the forces that they had before. Local unless marked.
#pragma once

#include "particles/store/sharing.h"
#include "rigid/slots.h"

typedef struct {
    int32_t contact;
    SurfaceMotion motion; // at the place that the contact's `apart` leads to
} SurfaceContact;

typedef struct {
    Contact *items; // by rising row, and followed by one without points
    int32_t count;
    SurfaceContact *at_surfaces;
    int32_t surface_count, moving_count;
} ContactList;

typedef struct Finder Finder;

// Adds the links to the world's table.
Finder *finder_create(World *world);
void finder_destroy(Finder *finder);
// Whether any two things that may meet would rebound.
bool finder_has_restitution(const Finder *finder);

// Collective. Gathers the ghosts and the pairs that may meet within `dt`.
void finder_survey(Finder *finder, Vector gravity, double dt);
// Once no more ghosts will come. The list holds until the next survey.
ContactList *finder_collide(Finder *finder, Sharing *sharing);
// Whether a body has left the space that was searched by so much that it may have passed through something.
bool finder_has_strays(const Finder *finder, const Slots *slots);
// Makes the contacts the links of their rows.
void finder_remember(const Finder *finder);
