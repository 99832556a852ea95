// The union of a mesh's closed parts, less its cavities.
#pragma once

#include "scene/mesh/parts.h"
#include "scene/mesh/shells.h"

typedef struct {
    Shells shells;   // every part; those of cavities face inwards
    bool *is_cavity; // by part
    Surface exposed; // what is not buried in another part; absent if nothing is
    bool has_buried;
} Solid;

// Takes the closed triangles over.
Solid solid_from_triangles(const Parts *parts);
void solid_free(Solid *solid);

const Surface *solid_boundary(const Solid *solid);

// For a point that lies at least `clearance` from the boundary.
bool solid_holds(const Solid *solid, Vector point, double clearance);
// Whether the facet lies in the solid or on it, judged by its centre and corners.
bool solid_covers(const Solid *solid, const Facet *facet);
