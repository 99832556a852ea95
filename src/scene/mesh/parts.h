// Sorts a mesh's triangles into closed parts that face outwards, and sheets that close nothing.
#pragma once

#include "scene/mesh/bvh.h"

typedef struct {
    int32_t first, count; // its triangles
    double volume;
    bool was_inverted; // most of it faced inwards in the file
    bool is_assembled; // from several patches, because it shares walls or seams with other parts
    Bounds box;
} Part;

typedef struct {
    Triangles closed; // part by part
    Part *at;
    size_t count, capacity;
    Triangles sheets;
    Indices openings; // triangles of `sheets` whose first side borders on nothing
} Parts;

typedef struct {
    double gap;        // the widest that is closed
    double hole_share; // of a part's area, that may be missing besides
} Repairs;

// The triangles lie within a distance of 1 from the origin, and are stitched in place.
Parts parts_find(Triangles *triangles, Repairs repairs);

void parts_turn_over(Triangles *closed, const Part *part);
