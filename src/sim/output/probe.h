// A model's fields at fixed points, as rows of a CSV file.
#pragma once

#include "core/team.h"
#include "grid/fluid.h"
#include "io/output/csv.h"
#include "sim/clock.h"

typedef struct {
    Schedule schedule;
    Points points;
    double from[3], to[3];
    int64_t count;
    bool wall_shear;
} ProbeSettings;

extern const Option PROBE_OPTIONS[];

bool probe_validate(const ProbeSettings *settings, const char *name, const Scene *scene, Error *error);

// "time,x,y,z," and then the model's probed fields and any wall shear.
void probe_print_header(const ProbeSettings *settings, const Model *model, Buffer *header);
// Collective. Adds a row for each point to rank 0's file.
bool probe_sample(const ProbeSettings *settings, FluidCase source, const Model *model, Team *team, double time,
                  Csv *csv, Error *error);
