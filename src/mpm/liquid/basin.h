// The grid behind a liquid: a box of the domain's cells round all of it, with a lattice and a layout of its own. The
// box takes in the layer of cells behind a high wall, which holds the wall's faces, and the air beyond an open face.
//
// Particles are spread over the ranks by their number, and not as the box is. So each rank also has a window: the cells
// that its particles reach, beyond walls and periodic faces too. Collective unless marked.
#pragma once

#include "domain/exchange.h"
#include "mpm/mpm.h"

// What particles have added up at a point of the grid. The first over the second is a mean.
typedef struct {
    real amount, weight;
} Sum;

// What one rank's particles span.
typedef struct {
    Box cells;             // that they reach, in the domain's numbering
    double rate;           // the most cells that one crosses along an axis, per time
    double squares, count; // the sum of their squared speeds in cells per time, and their number
} Span;

// What a run needs of the arrays that others can do without.
typedef struct {
    bool keeps_change, mixes_densities, mixes_viscosities;
} Extras;

typedef struct {
    Box *boxes; // each rank's
    Block block;
    Exchange *exchange;
    Sum *momentum[3];                 // over mass, on faces
    Sum *mass, *viscosity, *pressure; // over volume, mass and count, in cells
    Sum *spare;                       // zero between deposits
    real *velocity[3], *change[3], *shift[3], *level;
} Window;

typedef struct {
    Team *team;
    const Scene *scene;
    int dim;
    Extras extras;
    Box box; // in the domain's numbering; all else counts from its low corner
    Block block;
    double spacing[3], cell_volume;
    Exchange *halo;
    Poisson *poisson;
    Window window;

    // On faces. `push` is what one part of the step adds to the velocity, and `change` what all of them do.
    real *velocity[3], *mass[3], *push[3], *change[3];
    float *apertures[3], *weights[3];
    // In cells.
    real *fill;  // the share of the kernel that the liquid takes up
    real *room;  // the share that solids leave; 0 in a cell without an open face
    real *level; // the depth of the centre under the surface, in cells; positive where it is wet
    real *density, *viscosity, *pressure;
    bool *fixed; // the pressure is zero there
    // For any phase to use.
    real *scratch[3];
    Sum *sums; // zero between uses
} Basin;

// Local. The box for a liquid that needs the cells `needed`: the present one for as long as that serves well.
Box basin_choose_box(const Scene *scene, Box present, Box needed);
// Local. How the pressure is solved for in a box.
bool basin_plan(const Scene *scene, Box box, const PoissonSettings *settings, int ranks, PoissonPlan *plan,
                Error *error);
enum { BASIN_BYTES_PER_CELL = 38 * sizeof(real) + 25 };

Basin *basin_create(const Continuum *continuum, Box box, Extras extras, Error *error);
void basin_destroy(Basin *basin);
// Local. Makes sure that each rank's window holds the cells that it spans.
void basin_fit_windows(Basin *basin, const Span spans[]);

// Fills the halos of `count` arrays, corners included.
void basin_fill_halos(const Basin *basin, real *const arrays[], int count);

// The rest are local.
// The index of a face of the domain.
static inline int64_t basin_face_index(const Basin *basin, int face) {
    return (face % 2 ? basin->scene->domain.cells[face / 2] : 0) - basin->box.low[face / 2];
}

// A box's layer at one index along an axis, which is empty if the box does not reach there.
static inline Box basin_layer(Box box, int axis, int64_t index) {
    return box_intersection(box, box_layer(box, axis, index));
}

// Where a value lies, from the domain's origin.
static inline Vector basin_point(const Basin *basin, const int64_t cell[3], int location) {
    Vector point = {0};
    for (int axis = 0; axis < 3 && axis < basin->dim; axis++)
        point.at[axis] =
            ((double)(cell[axis] + basin->box.low[axis]) + lattice_stagger(location, axis)) * basin->spacing[axis];
    return point;
}
