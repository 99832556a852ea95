// Finds the contacts that may act during a pass, with the forces that they had before. Local.
#pragma once

#include "particles/store/sharing.h"
#include "rigid/contacts/courses.h"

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

// Adds the links to the world's table. The courses must outlive it.
Finder *finder_create(const Courses *courses);
void finder_destroy(Finder *finder);
// Whether any two things that may meet would rebound.
bool finder_has_restitution(const Finder *finder);

// Once the courses are surveyed and no more ghosts will come. The list holds until the next call.
ContactList *finder_collide(Finder *finder, Sharing *sharing);
// Once the bodies have moved. Makes the contacts the links of their rows.
void finder_remember(const Finder *finder, const Slots *slots);
