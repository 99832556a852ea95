// What each node shows to the air, and the drag on it. Local.
#pragma once

#include "particles/springs/cloth.h"

// Ranks add these up. Only a node's owner gives the wind, the area and the factors.
typedef struct {
    // Over the pieces round the node, its share of their extent times a a^T, where a is the normal of a triangle or the
    // direction of a rope. Unlike a sum of the a, it depends neither on their signs nor on how a fold cancels them.
    Quad squares, products; // xx, yy, zz; xy, yz, zx
    real wind[3];
    real area;          // of a sheet in 3D, at rest. Its triangles need not share that out as they do its mass.
    real along, across; // the drag over the extent and the squared slip, along a and across it
    real outline[2];    // of a solid in 2D: the outward normal times the extent, which is zero inside
} Canvas;

// Adds the pieces that are listed under one of the rank's own rows.
void canvas_add_pieces(const Cloth *cloth, int32_t row, bool is_rope, Canvas canvases[]);

// How fast a node's drag grows with its slip. A pinned node has that too, though its rates are 0.
typedef struct {
    real all_round, facing;
} Grip;

// Sets the nodes' wind and facing, and their grips. All arrays have whole registers. `gravity` is its size, and the
// drag is held back to `share`.
void canvas_linearise(const Nodes *nodes, const Canvas canvases[], double gravity, double dt, double share,
                      Grip grips[]);
