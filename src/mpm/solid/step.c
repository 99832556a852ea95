// A step of the solid model, its length, and what keeps the background fit for it.
#include "mpm/solid/averaging.h"
#include "mpm/solid/backward.h"
#include "mpm/solid/staged.h"
#include "particles/pushes.h"

// A lone particle sets the limit: it rings at up to 2 sqrt(3) c / h, and its viscous stress decays at up to 8 nu / h^2.
static const double WAVE_LIMIT = 0.55, VISCOUS_LIMIT = 0.2;
// In cells. The first leaves room for rounding, and for particles that are put back on a surface.
static const double MOST_DRIFT = 0.85, LONGEST_SWEEP = 0.25;
// In cells, for the schemes whose step the waves alone would not keep this short.
static const double LONGEST_MOVE = 0.4;

// A symplectic scheme is stable up to a frequency of 2 / dt. In stages the viscous stress lags by up to a step more.
double solid_step_limit(const Integrator *integrator, const Domain *domain, double wave, double speed,
                        double viscosity) {
    const double cell = continuum_narrowest_cell(domain), moving = speed / (LONGEST_MOVE * cell);
    const double ringing = (wave + speed) / (WAVE_LIMIT * cell), decay = viscosity / (VISCOUS_LIMIT * cell * cell);
    if (integrator->family == INTEGRATORS_SYMPLECTIC)
        return 1 / (ringing + decay);
    if (integrator->family == INTEGRATORS_IMPLICIT)
        return 1 / moving;
    return 1 / fmax(2 * ringing / integrator->imaginary_limit + 2 * decay, moving);
}

double solid_stable_step(void *self) {
    Solid *solid = self;
    const Continuum *continuum = &solid->continuum;
    const Domain *domain = &continuum->population.source.scene->domain;
    double dt = solid_step_limit(solid->integrator, domain, sqrt(solid->peaks.wave_speed_squared),
                                 sqrt(solid->peaks.speed_squared), solid->viscosity);
    if (solid->backward)
        dt = backward_limit_step(solid->backward, dt);
    return drives_step_limit(&continuum->drives, dt, LONGEST_SWEEP * continuum->narrowest);
}

bool solid_arrange(Solid *solid, Error *error) {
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

static bool settle(Solid *solid, double dt, Error *error) {
    Population *population = &solid->continuum.population;
    solid->peaks.has_failed = population->local_error.status != STATUS_OK;
    team_max(population->team, (double *)&solid->peaks, sizeof(Peaks) / sizeof(double));
    if (solid->peaks.has_failed > 0)
        return population_agree(population, error);
    const double speed = fmax(sqrt(solid->peaks.speed_squared), barriers_sweeping_speed(population->barriers));
    solid->drift += dt * speed / solid->continuum.narrowest;
    return solid->drift <= MOST_DRIFT || solid_arrange(solid, error);
}

void solid_place_supports(Solid *solid, double time) {
    Population *population = &solid->continuum.population;
    barriers_move(population->barriers, time, &population->local_error);
    supports_prepare(solid->supports);
}

bool solid_finish(Solid *solid, Step step, Error *error) {
    solid->continuum.population.time = step.end;
    supports_expel(solid->supports);
    return settle(solid, step.dt, error);
}

static bool leap(Solid *solid, Step step, Error *error) {
    solid_place_supports(solid, step.end);
    return integrator_leap(solid->integrator, explicit_leap, solid, step, error) && solid_finish(solid, step, error);
}

bool solid_advance(void *self, Step step, Error *error) {
    Solid *solid = self;
    Population *population = &solid->continuum.population;
    const Phase outer = timer_enter(&population->team->timer, PHASE_PARTICLES);
    barriers_clear_loads(population->barriers);
    population->steps++;
    if (solid->averaging)
        averaging_begin(solid->averaging);
    population_kick(population, step);
    const bool well = solid->backward ? backward_advance(solid->backward, step, error)
                      : solid->staged ? staged_advance(solid->staged, step, error)
                                      : leap(solid, step, error);
    if (well && solid->averaging)
        averaging_finish(solid->averaging, step);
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
            speed_squared += *lanes_at(continuum->velocity, c, row) * *lanes_at(continuum->velocity, c, row);
        solid->peaks.speed_squared =
            larger(solid->peaks.speed_squared, wide_largest(wide_keep(speed_squared, wide_first(count - row))));
    }
}

bool solid_start(void *self, Error *error) {
    Solid *solid = self;
    if (!solid_arrange(solid, error))
        return false;
    survey(solid);
    return settle(solid, 0, error);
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
