// The fluid's fields, or what the particles of mpm or pbf do, at fixed points, as rows of a CSV file.
#pragma once

#include "core/team.h"
#include "grid/fluid.h"
#include "io/output/csv.h"
#include "sim/clock.h"

typedef struct {
    Schedule schedule;
    Points points, surface_height;
    double from[3], to[3];
    int64_t count;
    bool wall_shear;
} ProbeSettings;

extern const Option PROBE_OPTIONS[];

// Whether it has a few points, where others have a line.
static inline bool probe_has_points(const ProbeSettings *settings) {
    return settings->points.count || settings->surface_height.count;
}

bool probe_validate(const ProbeSettings *settings, const char *name, const Scene *scene, Error *error);

// "time,x,y,z," and then what it reads. The model is the fluid, or else that of mpm or pbf.
void probe_print_header(const ProbeSettings *settings, const Model *model, Buffer *header);
// Collective. Adds a row for each point to rank 0's file.
bool probe_sample(const ProbeSettings *settings, FluidCase source, const Model *model, Team *team, double time,
                  Csv *csv, Error *error);
