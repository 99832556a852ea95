// The public interface to a simulation's state.
#include "sim/quantities.h"
#include "sim/simulation.h"

#include <stdlib.h>

static void describe_grid(slurry_simulation *simulation, const Block *block) {
    const Lattice *lattice = &block->layout.lattice;
    slurry_grid *grid = &simulation->grid;
    grid->dimension = block->dim;
    for (int axis = 0; axis < 3; axis++) {
        const int64_t first = grid->first[axis] = block->box.low[axis], count = grid->count[axis] = block->size[axis];
        double *centres = arena_allocate(&simulation->source.arena, 2 * (size_t)count + 1, sizeof(double));
        double *faces = centres + count;
        for (int64_t i = 0; i <= count && axis < block->dim; i++)
            faces[i] = lattice_face(lattice, axis, first + i);
        for (int64_t i = 0; i < count && axis < block->dim; i++)
            centres[i] = lattice_coordinate(lattice, CELL_CENTRE, axis, first + i);
        grid->cells[axis] = lattice->cells[axis];
        grid->centres[axis] = centres;
        grid->faces[axis] = faces;
    }
}

slurry_status slurry_get_grid(slurry_simulation *simulation, slurry_grid *grid, slurry_error *published) {
    const locale_t callers = simulation_enter(simulation);
    Error error = {0};
    if (!simulation->ensemble.fluid)
        error_set(&error, STATUS_INPUT, "the case has no fluid, and so no grid");
    else if (!simulation->grid.dimension)
        describe_grid(simulation, simulation->ensemble.fluid->state->block);
    *grid = simulation->grid;
    return call_return(callers, &error, published);
}

// What fails here has spoilt the state, so the run ends as it would in a step.
static bool revise(slurry_simulation *simulation, const Model *only, Error *error) {
    if (simulation_revise(simulation, only))
        return true;
    *error = simulation->outcome;
    return false;
}

slurry_status slurry_read(slurry_simulation *simulation, const char *group, const char *name, slurry_array *array,
                          slurry_error *published) {
    const locale_t callers = simulation_enter(simulation);
    Error error = {0};
    const Model *fluid = simulation->ensemble.fluid;
    Quantity quantity;
    if (quantity_find(simulation->ensemble.models, group, name, &quantity, &error) &&
        (!fluid || !quantity_follows_fluid(&quantity) || revise(simulation, fluid, &error)))
        quantity_read(&quantity, array, &error);
    return call_return(callers, &error, published);
}

slurry_status slurry_write(slurry_simulation *simulation, const char *group, const char *name,
                           const slurry_array *array, slurry_error *published) {
    const locale_t callers = simulation_enter(simulation);
    Error error = {0};
    Quantity quantity;
    if (simulation_has_ended(simulation))
        error_set(&error, STATUS_INPUT, "the run has ended, so its state can no longer be changed");
    else if (quantity_find(simulation->ensemble.models, group, name, &quantity, &error) &&
             quantity_write(&quantity, array, &simulation->source.settings.scene.domain, &simulation->team, &error))
        simulation->is_saved = false;
    return call_return(callers, &error, published);
}

static bool read_monitor(slurry_simulation *simulation, const char *name, double *value, Error *error) {
    const Monitors *monitors = &simulation->output.monitors;
    const int column = monitors_find(monitors, name);
    if (column < 0) {
        Buffer names = {0};
        monitors_print_names(monitors, &names);
        error_set(error, STATUS_INPUT, "there is no monitor '%s'; the case has %s", name, names.bytes + 1);
        free(names.bytes);
        return false;
    }
    if (!revise(simulation, NULL, error) || !ensemble_measure(&simulation->ensemble, error))
        return false;
    *value = monitors_value(monitors, column);
    return true;
}

slurry_status slurry_read_monitor(slurry_simulation *simulation, const char *name, double *value,
                                  slurry_error *published) {
    const locale_t callers = simulation_enter(simulation);
    Error error = {0};
    read_monitor(simulation, name, value, &error);
    return call_return(callers, &error, published);
}
