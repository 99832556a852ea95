#include "mpm/liquid/basin.h"

#include "particles/sounding/sounding.h"

#include <stdlib.h>

// A box is made this many cells, and this share of its extent, larger than it must be at each end. It is made anew once
// it has this many times the cells of a new one.
static const double BOX_MARGIN = 2, WINDOW_MARGIN = 1, GROWTH = 0.1, MOST_WASTE = 1.5;

// Cells that the kernel of a particle on a face reaches beyond it.
enum { OPEN_REACH = 3 };

static bool holds(Box box, Box part) {
    return box_volume(box_intersection(box, part)) == box_volume(part);
}

// In doubles, since a box round distant drops may have more cells than an integer counts.
static double cell_count(Box box) {
    return (double)box_extent(box, 0) * (double)box_extent(box, 1) * (double)box_extent(box, 2);
}

static bool serves(Box present, Box needed, Box fresh) {
    return cell_count(present) <= MOST_WASTE * cell_count(fresh) && holds(present, needed);
}

static Box padded(Box box, int dim, double margin) {
    for (int axis = 0; axis < dim && cell_count(box) > 0; axis++) {
        const int64_t padding = (int64_t)(margin + GROWTH * (double)box_extent(box, axis));
        box.low[axis] -= padding;
        box.high[axis] += padding;
    }
    return box;
}

// A box that meets a periodic face takes the whole axis.
static Box within_domain(const Scene *scene, Box box) {
    Box most = {.high = {1, 1, 1}};
    for (int axis = 0; axis < scene->domain.size.dim; axis++) {
        const int64_t cells = most.high[axis] = scene->domain.cells[axis];
        if (!(scene->domain.periodic & 1U << axis)) {
            most.low[axis] = scene_surface_is_open(scene, 2 * axis) ? -OPEN_REACH : 0;
            most.high[axis] += scene_surface_is_open(scene, 2 * axis + 1) ? OPEN_REACH : 1;
        } else if (box.low[axis] < 0 || box.high[axis] > cells) {
            box.low[axis] = 0;
            box.high[axis] = cells;
        }
    }
    return box_intersection(box, most);
}

Box basin_choose_box(const Scene *scene, Box present, Box needed) {
    const Box fresh = within_domain(scene, padded(needed, scene->domain.size.dim, BOX_MARGIN));
    return serves(present, within_domain(scene, needed), fresh) ? present : fresh;
}

// Cuts across the longest axis lie as those between the particles do, so less of each window travels. A level cut would
// leave one rank the liquid and another the air.
static bool choose_cuts(const Scene *scene, int ranks, Layout *layout) {
    const Layout given = *layout;
    const int vertical = sounding_vertical_axis(scene);
    CutCost cost = {.per_face = {5, 4, 4}};
    cost.per_face[vertical == given.lattice.dim - 1 ? 2 : vertical] *= 4;
    const bool is_cut = layout_choose(&given.lattice, ranks, &cost, layout);
    layout->float_rows = given.float_rows;
    return is_cut;
}

bool basin_plan(const Scene *scene, Box box, const PoissonSettings *settings, int ranks, PoissonPlan *plan,
                Error *error) {
    Lattice lattice = domain_lattice(&scene->domain);
    for (int axis = 0; axis < lattice.dim; axis++) {
        lattice.periodic[axis] &= box_extent(box, axis) == lattice.cells[axis];
        lattice.cells[axis] = box_extent(box, axis);
        lattice.origin[axis] += (double)box.low[axis] * lattice.spacing[axis];
        lattice.length[axis] = (double)lattice.cells[axis] * lattice.spacing[axis];
    }
    return poisson_plan(settings, &lattice, false, ranks, plan, error) && choose_cuts(scene, ranks, &plan->layout);
}

// Each array is named once, for both of these.
typedef void *Keeper(const Block *block, void *array, size_t element_size);

static void *obtain(const Block *block, void *array, size_t element_size) {
    (void)array;
    return block_allocate(block, element_size);
}

static void *release(const Block *block, void *array, size_t element_size) {
    block_free(block, array, element_size);
    return NULL;
}

static void keep_reals(Keeper *keep, const Block *block, real *arrays[], int count) {
    for (int i = 0; i < count; i++)
        arrays[i] = keep(block, arrays[i], sizeof(real));
}

static void keep_window_arrays(Basin *basin, Keeper *keep) {
    Window *window = &basin->window;
    const Block *block = &window->block;
    for (int axis = 0; axis < basin->dim; axis++)
        window->momentum[axis] = keep(block, window->momentum[axis], sizeof(Sum));
    window->mass = keep(block, window->mass, sizeof(Sum));
    window->pressure = keep(block, window->pressure, sizeof(Sum));
    window->spare = keep(block, window->spare, sizeof(Sum));
    if (basin->extras.mixes_viscosities)
        window->viscosity = keep(block, window->viscosity, sizeof(Sum));
    keep_reals(keep, block, window->velocity, basin->dim);
    keep_reals(keep, block, window->shift, basin->dim);
    keep_reals(keep, block, &window->level, 1);
    keep_reals(keep, block, window->change, basin->extras.keeps_change ? basin->dim : 0);
}

static void keep_arrays(Basin *basin, Keeper *keep) {
    const Block *block = &basin->block;
    for (int axis = 0; axis < basin->dim; axis++) {
        basin->apertures[axis] = keep(block, basin->apertures[axis], sizeof(float));
        basin->weights[axis] = keep(block, basin->weights[axis], sizeof(float));
    }
    keep_reals(keep, block, basin->velocity, basin->dim);
    keep_reals(keep, block, basin->mass, basin->dim);
    keep_reals(keep, block, basin->push, basin->dim);
    keep_reals(keep, block, basin->change, basin->extras.keeps_change ? basin->dim : 0);
    real **const in_cells[] = {&basin->fill, &basin->room, &basin->level, &basin->density, &basin->pressure};
    for (int i = 0; i < LENGTH(in_cells); i++)
        keep_reals(keep, block, in_cells[i], 1);
    keep_reals(keep, block, &basin->viscosity, basin->extras.mixes_viscosities);
    keep_reals(keep, block, basin->scratch, LENGTH(basin->scratch));
    basin->fixed = keep(block, basin->fixed, sizeof(bool));
    basin->sums = keep(block, basin->sums, sizeof(Sum));
}

Basin *basin_create(const Continuum *continuum, Box box, Extras extras, Error *error) {
    Team *team = continuum->population.team;
    const Scene *scene = continuum->population.source.scene;
    PoissonPlan plan;
    if (!basin_plan(scene, box, continuum->settings->pressure, team->size, &plan, error))
        return NULL;
    const Text work = text_format("the box of %s cells round the liquid",
                                  text_extent(plan.layout.lattice.cells, continuum->dim).text);
    if (!team_check_memory(team, work.text, plan.bytes + BASIN_BYTES_PER_CELL * cell_count(box) / team->size, error))
        return NULL;
    Basin *basin = ALLOCATE(Basin, 1);
    *basin = (Basin){team, scene, continuum->dim, extras, box, block_create(&plan.layout, team->rank, 1)};
    memcpy(basin->spacing, continuum->spacing, sizeof basin->spacing);
    basin->cell_volume = continuum_cell_volume(continuum);
    basin->halo = exchange_create(team, &basin->block, &basin->block, reach_all_round(basin->dim, 1, true));
    basin->window.boxes = ALLOCATE(Box, team->size);
    keep_arrays(basin, obtain);
    return basin;
}

void basin_destroy(Basin *basin) {
    if (!basin)
        return;
    poisson_destroy(basin->poisson);
    keep_arrays(basin, release);
    keep_window_arrays(basin, release);
    exchange_destroy(basin->halo);
    exchange_destroy(basin->window.exchange);
    free(basin->window.boxes);
    free(basin);
}

// No result depends on how large the windows are, so they are not state.
void basin_fit_windows(Basin *basin, const Span spans[]) {
    Window *window = &basin->window;
    const Box own = window->block.box;
    bool has_changed = false;
    for (int rank = 0; rank < basin->team->size; rank++) {
        Box needed = spans[rank].cells;
        for (int axis = 0; axis < basin->dim; axis++)
            needed = box_shifted(needed, axis, -basin->box.low[axis]);
        Box fresh = box_intersection(padded(needed, basin->dim, WINDOW_MARGIN),
                                     box_grown(lattice_box(&basin->block.layout.lattice), basin->dim, OPEN_REACH));
        fresh.low[0] -= fresh.low[0] & 1; // the deposit pairs the points of a row
        if (!serves(window->boxes[rank], needed, fresh)) {
            window->boxes[rank] = fresh;
            has_changed = true;
        }
    }
    if (!has_changed)
        return;
    if (!window->exchange || memcmp(&own, &window->boxes[basin->team->rank], sizeof own) != 0) {
        const Layout layout = {basin->block.layout.lattice, {basin->team->size, 1, 1}, .boxes = window->boxes};
        keep_window_arrays(basin, release);
        window->block = block_create(&layout, basin->team->rank, 0);
        keep_window_arrays(basin, obtain);
    }
    exchange_destroy(window->exchange);
    window->exchange = exchange_create(basin->team, &basin->block, &window->block, (Reach){0});
}

void basin_fill_halos(const Basin *basin, real *const arrays[], int count) {
    Cargo cargo = {count, sizeof(real)};
    for (int i = 0; i < count; i++)
        cargo.from[i] = cargo.to[i] = arrays[i];
    exchange_run(basin->halo, EXCHANGE_COPY, &cargo);
}
