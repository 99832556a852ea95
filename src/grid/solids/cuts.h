// A flat wall through a face or a cell. The wall is at a signed distance from the patch's centre, and the patch spreads
// that distance evenly by `radii`: half of each of its sides, projected on the wall's normal.
#pragma once

typedef struct {
    int count;
    double radii[3];
} Patch;

// `widths` has zero for an axis along which the patch does not extend.
Patch patch_create(const double normal[3], const double widths[3]);

// The share of the patch that lies in the fluid.
double patch_aperture(const Patch *patch, double distance);
// The mean over the whole patch of the distance from the wall, counting the solid as zero. Near a wall the velocity is
// in proportion to the distance, so the patch's mean velocity is in proportion to this.
double patch_depth(const Patch *patch, double distance);
