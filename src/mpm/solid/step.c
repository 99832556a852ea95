// A step of the solid model, its length, and what keeps the background fit for it.
#include "mpm/solid/solid.h"

// A lone particle sets the limit: it rings at up to 2 sqrt(3) c / h, and its viscous stress decays at up to 8 nu / h^2.
static const double WAVE_LIMIT = 0.55, VISCOUS_LIMIT = 0.2;
// In cells. The first leaves room for rounding, and for particles that are put back on a surface.
static const double MOST_DRIFT = 0.85, LONGEST_SWEEP = 0.25;

static double narrowest_cell(const Domain *domain) {
    double narrowest = INFINITY;
    for (int axis = 0; axis < domain->size.dim; axis++)
        narrowest = fmin(narrowest, domain->size.length[axis] / (double)domain->cells[axis]);
    return narrowest;
}

double solid_explicit_limit(const Domain *domain, double speed, double viscosity) {
    const double cell = narrowest_cell(domain);
    return 1 / (speed / (WAVE_LIMIT * cell) + viscosity / (VISCOUS_LIMIT * cell * cell));
}

double solid_stable_step(void *self) {
    const Solid *solid = self;
    const Population *population = &solid->continuum.population;
    const Domain *domain = &population->source.scene->domain;
    const double speed = sqrt(solid->peaks.wave_speed_squared) + sqrt(solid->peaks.speed_squared);
    const double dt = solid_explicit_limit(domain, speed, solid->viscosity), end = population->source.time->end;
    return isfinite(dt) ? barriers_step_limit(population->barriers, population->time, dt,
                                              LONGEST_SWEEP * narrowest_cell(domain), isnan(end) ? 1000 * dt : end)
                        : dt;
}

static bool arrange(Solid *solid, Error *error) {
    Population *population = &solid->continuum.population;
    const Phase outer = timer_enter(&population->team->timer, PHASE_NEIGHBOURS);
    population_renew(population);
    const bool well = population_agree(population, error);
    if (well) {
        background_arrange(&solid->background);
        supports_arrange(solid->supports);
        solid->drift = 0;
    }
    timer_leave(&population->team->timer, outer);
    return well;
}

bool solid_settle(Solid *solid, double dt, Error *error) {
    Population *population = &solid->continuum.population;
    solid->peaks.has_failed = population->local_error.status != STATUS_OK;
    team_max(population->team, (double *)&solid->peaks, sizeof(Peaks) / sizeof(double));
    if (solid->peaks.has_failed > 0)
        return population_agree(population, error);
    const double speed = fmax(sqrt(solid->peaks.speed_squared), barriers_sweeping_speed(population->barriers));
    solid->drift += dt * speed / narrowest_cell(&population->source.scene->domain);
    return solid->drift <= MOST_DRIFT || arrange(solid, error);
}

bool solid_advance(void *self, Step step, Error *error) {
    Solid *solid = self;
    Population *population = &solid->continuum.population;
    const Phase outer = timer_enter(&population->team->timer, PHASE_PARTICLES);
    barriers_clear_loads(population->barriers);
    barriers_move(population->barriers, step.end, &population->local_error);
    supports_prepare(solid->supports);
    population->steps++;
    bool well = integrator_leap(solid->integrator, explicit_leap, solid, step, error);
    population->time = step.end;
    supports_expel(solid->supports);
    well = well && solid_settle(solid, step.dt, error);
    timer_leave(&population->team->timer, outer);
    return well;
}

// The stress of the first state, and the speeds in it.
static void survey(Solid *solid) {
    const Continuum *continuum = &solid->continuum;
    const int64_t count = continuum->population.store.rows.count;
    solid->peaks = (Peaks){0};
    for (int64_t row = 0; row < count; row += LANES) {
        Matter matter;
        Wide speed_squared = {0};
        deformation_try(solid, row, 1, &(Increment){0}, 0, &matter);
        deformation_commit(solid, row, 1, &matter);
        for (int c = 0; c < continuum->dim; c++)
            speed_squared += *solid_lanes(continuum->velocity, c, row) * *solid_lanes(continuum->velocity, c, row);
        solid->peaks.speed_squared =
            larger(solid->peaks.speed_squared, wide_largest(wide_keep(speed_squared, wide_first(count - row))));
    }
}

bool solid_start(void *self, Error *error) {
    Solid *solid = self;
    if (!arrange(solid, error))
        return false;
    survey(solid);
    return solid_settle(solid, 0, error);
}

bool solid_resume(void *self, double time, Error *error) {
    Solid *solid = self;
    Population *population = &solid->continuum.population;
    if (!population_resume(population, time, error))
        return false;
    // On other ranks the drift counts on, so that particles leave at the same steps as in an unbroken run.
    if (population->state.particles.is_in_place)
        background_restore(&solid->background);
    else
        background_arrange(&solid->background);
    supports_arrange(solid->supports);
    return population_agree(population, error);
}
