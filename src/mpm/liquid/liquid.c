// The liquid model's lifetime, and what it asks of a case.
#include "mpm/liquid/liquid.h"

#include "grid/solids/solids.h"

#include <stdlib.h>

// Its columns, and what sorting needs.
static const double BYTES_PER_PARTICLE = 24 * sizeof(real) + 20;
// For each cell of the box at a run's peak, as measured: with the halos, the solver, and what earlier boxes leave
// behind.
static const double PEAK_BYTES_PER_CELL = 2.4 * BASIN_BYTES_PER_CELL;
// A liquid that splashes is expected to make its box this many times its own volume, if the domain has the room.
static const double SPREAD = 6;

static double viscosity_of(const Material *material) {
    return material->kinematic_viscosity > 0 ? material->kinematic_viscosity : 0;
}

// In cells.
static double piece_width(const SetSettings *settings) {
    return 1 / fmax((double)settings->place->per_cell, 1);
}

static double friction_on(const Scene *scene, const MpmBody *body, int surface) {
    return scene_surface_is_solid(scene, surface)
               ? materials_continuum_friction(scene, body->material, scene_surface(scene, surface))
               : 0;
}

static bool check_surfaces(ParticleCase source, const MpmBody *body, Error *error) {
    const Scene *scene = source.scene;
    const MpmBody *first = body->shared->bodies.items;
    for (int surface = 0; surface < scene_surface_count(scene); surface++) {
        const char *name = scene_surface_name(scene, surface);
        if (scene_surface_is_open(scene, surface) && scene_surface(scene, surface)->type == BOUNDARY_INFLOW &&
            !source.fluid)
            return error_at_key(error, text_format("domain.boundaries.%s.type", name).text,
                                "no liquid comes in through an inflow; outflow lets it leave");
        if (friction_on(scene, body, surface) != friction_on(scene, first, surface))
            return error_at_key(error, text_format("materials.%s.friction", body->material_name).text,
                                "incompressible liquids must all have the same friction on %s, but this one has %g and "
                                "%s has %g",
                                name, friction_on(scene, body, surface), first->material_name,
                                friction_on(scene, first, surface));
    }
    return true;
}

// The bodies share the box.
static double cells_per_particle(const SetSettings *settings, const Lattice *lattice, double count) {
    const MpmBody *body = settings->kind.own;
    return smaller(SPREAD * pow(piece_width(settings), lattice->dim),
                   lattice_cell_count(lattice) / body->shared->bodies.count / larger(count, 1));
}

// The solver is chosen for a small box, since the size of the real one is known only once there are particles.
bool liquid_plan(ParticleCase source, const SetSettings *settings, SetPlan *plan, Error *error) {
    const MpmBody *body = settings->kind.own;
    const Scene *scene = source.scene;
    const Lattice lattice = domain_lattice(&scene->domain);
    PoissonPlan pressure;
    Text warning = {""};
    if (!check_surfaces(source, body, error) ||
        !basin_plan(scene, box_of_cell((int64_t[3]){0}), body->shared->pressure, 1, &pressure, error) ||
        !solids_survey((FluidCase){.scene = scene}, &lattice, &warning, error))
        return false;
    Vector gravity = {0};
    for (int axis = 0; axis < lattice.dim && scene->gravity[axis]; axis++)
        gravity.at[axis] = expression_evaluate(scene->gravity[axis], (double[3]){0}, 0);
    plan->pressure_solver = pressure.method;
    plan->note = plan->note.text[0] ? plan->note : warning;
    plan->bytes = BYTES_PER_PARTICLE + PEAK_BYTES_PER_CELL * cells_per_particle(settings, &lattice, plan->count);
    plan->stable_step = liquid_step_limit(&scene->domain, 0, gravity, viscosity_of(body->material));
    return true;
}

static void take_materials(Liquid *liquid) {
    const Population *population = &liquid->continuum.population;
    const Scene *scene = population->source.scene;
    const MpmBody *first = body_of(population->sets);
    liquid->viscosities = ALLOCATE(real, population->set_count);
    for (int set = 0; set < population->set_count; set++) {
        const Material *material = body_of(&population->sets[set])->material;
        liquid->viscosities[set] = (real)viscosity_of(material);
        liquid->viscosity = larger(liquid->viscosity, viscosity_of(material));
        liquid->piece_width = larger(liquid->piece_width, piece_width(population->sets[set].settings));
        liquid->density = larger(liquid->density, material->density);
        liquid->extras.mixes_densities |= material->density != first->material->density;
        liquid->extras.mixes_viscosities |= viscosity_of(material) != viscosity_of(first->material);
    }
    liquid->frictions = ALLOCATE(double, scene_surface_count(scene));
    for (int surface = 0; surface < scene_surface_count(scene); surface++) {
        liquid->frictions[surface] = friction_on(scene, first, surface);
        liquid->shore.moves |= !barriers_stand_still(population->barriers, surface);
    }
}

static bool measure(void *self, Error *error) {
    return continuum_measure(self, NULL, error);
}

static void destroy(void *self) {
    Liquid *liquid = self;
    basin_destroy(liquid->basin);
    shore_destroy(&liquid->shore);
    continuum_destroy(&liquid->continuum);
    for (int c = 0; c < LENGTH(liquid->fringes); c++)
        free(liquid->fringes[c].faces);
    free(liquid->viscosities);
    free(liquid->frictions);
    free(liquid->spans);
    free(liquid);
}

bool liquid_create(ParticleCase source, int index, Team *team, Model *model, Error *error) {
    (void)error;
    static const ModelOperations OPERATIONS = {continuum_seed, liquid_start, liquid_resume, liquid_stable_step,
                                               liquid_advance, measure,      destroy,       .revise = liquid_revise};
    Liquid *liquid = ALLOCATE(Liquid, 1);
    Continuum *continuum = &liquid->continuum;
    continuum_create(continuum, source, index, team);
    liquid->guess = columns_add(&continuum->population.store.rows, "cell_pressure", 1, COLUMN_SAVED);
    liquid->extras.keeps_change = continuum->settings->transfer == TRANSFER_FLIP;
    liquid->spans = ALLOCATE(Span, team->size);
    take_materials(liquid);
    liquid->up = vector_scale(-1, vector_direction(population_gravity(&continuum->population, 0)));
    *model = continuum_declare(continuum, &OPERATIONS);
    State *state = model->state;
    state_add_number(state, &liquid->iterations, NUMBER_MONITORED | NUMBER_SAVED, "pressure.iterations");
    for (int axis = 0; axis < 3; axis++) {
        state_add_number(state, &liquid->box.low[axis], NUMBER_SAVED | NUMBER_IS_COUNT, "box.low_%s", axis_name(axis));
        state_add_number(state, &liquid->box.high[axis], NUMBER_SAVED | NUMBER_IS_COUNT, "box.high_%s",
                         axis_name(axis));
    }
    return true;
}
