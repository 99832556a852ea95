// Cuts a triangle into pieces that no other triangle passes through.
#pragma once

#include "scene/mesh/facet.h"

typedef struct {
    Vector from, to;
} Cut;

// Starts zeroed, and may be reused; release `at` with free().
typedef struct {
    Cut *at;
    size_t count, capacity;
} Cuts;

// Adds the line along which `other` passes through the facet, if it does.
void cuts_add(Cuts *cuts, const Facet *facet, const Facet *other);

// Calls `take` for each piece. They face as the facet does.
void carve(const Facet *facet, Cuts *cuts, void (*take)(void *context, const Facet *piece), void *context);
