// Obstacles on the staggered grid. The unknown on a face is the mean velocity over all of it, with its solid part
// moving as the solid does. So the plain divergence is a cut cell's exact balance of mass, and the plain stencils serve
// everywhere. What the obstacles change is kept in lists of the faces and cells near their surfaces.
#pragma once

#include "domain/metrics.h"
#include "grid/settings.h"
#include "scene/obstacles.h"

struct Flow;

typedef struct {
    ptrdiff_t index;
    int32_t place[3]; // in the rank's box
    int obstacle;
    float aperture;
    float sink;       // over the viscosity; see constraint.c
    float left_open;  // the share of its open part that this step's motion has not covered
    bool bears_load;  // false for the deepest, which only give the others their neighbours
    real start, free; // the velocity at the start of the step, and what the last stage made of it without the wall or
                      // the pressure
    real wall[2];     // the solid's velocity at the start and the end of the step
    double point[3];  // the face's centre, in the periodic image that lies by the obstacle
} CutFace;

typedef struct {
    ptrdiff_t index;
    int32_t place[3];
    int obstacle;
    float distance, normal[3]; // of the wall
    float sink;                // over the diffusivity, for a fixed value on the wall
    float capacity;            // for scalars, as a share of the volume
    float wall_area;           // over the volume
    double point[3];           // on the wall
} CutCell;

// Cells in a row that lie deep inside an obstacle.
typedef struct {
    ptrdiff_t index;
    int32_t place[3], length;
    int obstacle;
} DeepRun;

typedef struct {
    CutFace *items;
    size_t count, capacity;
} CutFaces;

// With no obstacles it holds only `ones`.
typedef struct {
    FluidCase source;
    const Metrics *metrics;
    Obstacles *obstacles;
    Twist (*twists)[2];           // of each, at the start and the end of the step
    bool any_moves;               // its surface or its bulk
    bool any_changes, any_sweeps; // its velocity, or its place, from step to step

    float *ones;         // a row of them
    float *apertures[3]; // the open share of each face
    float *openness;     // of each cell; 0 exactly in those that take no part
    CutFaces faces[3];
    CutFaces openings[3]; // those on the open faces of the domain
    CutCell *cells;
    DeepRun *runs;
    size_t cell_count, cell_capacity, run_count, run_capacity;
} Solids;

// A listed cell, as a row of one.
static inline Row solids_cell_of(const Solids *solids, const int32_t place[3]) {
    const Block *block = solids->metrics->block;
    const int64_t *low = block->box.low, cell[3] = {low[0] + place[0], low[1] + place[1], low[2] + place[2]};
    return row_first(block, box_of_cell(cell));
}

static inline double twist_velocity(const Twist *twist, const double point[3], int axis) {
    const int next = (axis + 1) % 3, last = (axis + 2) % 3;
    return twist->velocity[axis] + twist->spin[next] * (point[last] - twist->pivot[last]) -
           twist->spin[last] * (point[next] - twist->pivot[next]);
}

// solids.c
void solids_create(Solids *solids, FluidCase source, const Metrics *metrics);
void solids_destroy(Solids *solids);
// Collective. Moves the obstacles to the end of a step and, if that changes them or `is_first`, finds them on the grid.
// Returns whether it did. A failure waits in the flow's `local_error`.
bool solids_move(struct Flow *flow, Step step, bool is_first);
// The velocity of an obstacle at a point, at the start (0) or the end of the step, whose time is given.
double solids_wall_velocity(const Solids *solids, int obstacle, const double point[3], int axis, int end, double time);

// classify.c. Local. Fills the lists, and the arrays on the rank's own cells and faces.
void solids_classify(Solids *solids);
// Works out what the scalars need of the cut cells, once the apertures' halo is valid.
void solids_fit_cells(Solids *solids);

// survey.c. Local, and samples the surfaces. Refuses an obstacle that is mostly too thin for the grid, and warns of one
// that is so in part or that the domain does not hold.
bool solids_survey(FluidCase source, const Lattice *lattice, Text *warning, Error *error);

// constraint.c. Local. `share` is how much of the step has passed, and `time` how long that is.
void solids_begin_step(struct Flow *flow);
// Gives the solid part of each cut face the solid's velocity, where the face held that of the fluid alone.
void solids_blend(struct Flow *flow);
// Gives the solid parts of the domain's open faces their velocity, once walls.c has set the rest.
void solids_cross_openings(const Solids *solids, real *const velocity[3]);
// Sets the closed faces.
void solids_fill(struct Flow *flow, int axis, double share);
// Holds a stage's explicit result to the walls.
void solids_constrain(struct Flow *flow, double time, double share);
// The same for an implicit stage, on the change from its base. It also sets the flow's sinks.
void solids_constrain_change(struct Flow *flow, int axis, double time, double share);
void solids_clear_sinks(struct Flow *flow, int axis);
// The same for rates of change.
void solids_constrain_rates(const struct Flow *flow, real *const rates[3]);
