// The sites of a square or cubic lattice that lie in a region. The first is half a spacing from the low corner of the
// region's bounds. Local.
#pragma once

#include "particles/seeding/region.h"

typedef struct {
    const Region *region;
    double spacing;
    double radius; // that a site keeps clear of solids
    double jitter; // the most by which a site moves along each axis; it stays put where that would leave the region
    uint64_t seed;
} Sites;

// How many sites have to be tried. Quick, however many they are.
double sites_candidate_count(const Sites *sites);

// Visits one of `parts` consecutive shares of the sites, in the order of z, then y, then x. The shares have equally
// many candidates.
typedef void SiteVisitor(void *context, Vector point);
void sites_visit(const Sites *sites, int part, int parts, SiteVisitor *visit, void *context);
