// The sites of a placement's lattice that lie in a region. The first is half a spacing from the low corner of the
// region's bounds or, if the lattice divides the cells, of the domain. Local.
#pragma once

#include "particles/seeding/region.h"
#include "particles/seeding/settings.h"

typedef struct {
    const Region *region;
    const Placement *place;
    double radius; // that a site keeps clear of solids
    uint64_t seed; // for the jitter; a site stays put where that would leave the region
    bool (*fits)(const void *context, Vector point); // a further test, given the visitor's context; may be NULL
} Sites;

// How many sites have to be tried. Quick, however many they are.
double sites_candidate_count(const Sites *sites);

// Visits one of `parts` consecutive shares of the sites, in the order of z, then y, then x. The shares have equally
// many candidates.
typedef void SiteVisitor(void *context, Vector point);
void sites_visit(const Sites *sites, int part, int parts, SiteVisitor *visit, void *context);
