// What the integrators ask of point masses, apart from the linearised solve.
#include "particles/points/swarm.h"

static void apply_to_axis(const Swarm *swarm, const Stage *stage, double dt, int axis) {
    real *positions[REGISTER_COUNT] = {0}, *velocities[REGISTER_COUNT] = {0};
    for (int r = 0; r < swarm->integrator->register_count; r++) {
        positions[r] = column_reals(swarm->registers[r].position, axis);
        velocities[r] = column_reals(swarm->registers[r].velocity, axis);
    }
    // Positions go first, as their rate is the velocity before the stage.
    stage_apply(stage, dt, positions, swarm->population.velocity->strips[axis]->rows, swarm_count(swarm));
    stage_apply(stage, dt, velocities, swarm->acceleration->strips[axis]->rows, swarm_count(swarm));
}

static bool perform_stage(void *self, const Stage *stage, double dt, Step span, Error *error) {
    (void)error;
    Swarm *swarm = self;
    const double reached = stage == swarm->integrator->stages ? 0 : stage[-1].reaches;
    forces_evaluate(swarm, swarm->population.velocity, span.start + reached * dt);
    if (swarm->integrator->family != INTEGRATORS_ADAPTIVE) // which tries again with a shorter step
        forces_check(swarm);
    for (int axis = 0; axis < swarm->population.store.dim; axis++)
        apply_to_axis(swarm, stage, dt, axis);
    return true;
}

static bool perform_leap(void *self, const Leap *leap, double dt, double time, Error *error) {
    (void)error;
    Swarm *swarm = self;
    const Column *position = swarm->population.store.position, *velocity = swarm->population.velocity;
    if (leap->before != 0)
        swarm_add(swarm, position, position, leap->before * dt, velocity);
    if (!leap->reuses) {
        if (swarm->foreseen)
            swarm_add(swarm, swarm->foreseen, velocity, leap->ahead * dt, swarm->acceleration);
        forces_evaluate(swarm, swarm->foreseen ? swarm->foreseen : velocity, time);
        forces_check(swarm);
    }
    swarm_add(swarm, velocity, velocity, leap->kick * dt, swarm->acceleration);
    if (leap->after != 0)
        swarm_add(swarm, position, position, leap->after * dt, velocity);
    return true;
}

static void begin(void *self, Step attempt) {
    (void)attempt;
    const Swarm *swarm = self;
    const Motions *errors = &swarm->registers[REGISTER_ERROR];
    swarm_copy_motions(swarm, swarm->registers[REGISTER_START], swarm->registers[REGISTER_STATE]);
    for (int64_t row = 0; errors->position && row < swarm_count(swarm); row++) {
        swarm_put(errors->position, row, (Vector){0});
        swarm_put(errors->velocity, row, (Vector){0});
    }
}

static void undo(void *self, Step attempt) {
    (void)attempt;
    const Swarm *swarm = self;
    swarm_copy_motions(swarm, swarm->registers[REGISTER_STATE], swarm->registers[REGISTER_START]);
}

// A set that is nearly at rest gives no scale of speed. Then that speed stands in which would move a particle by the
// allowed error in the whole step.
static double excess(void *self, Step attempt) {
    Swarm *swarm = self;
    const Motions *registers = swarm->registers;
    struct {
        double position_error, velocity_error, speed;
    } most = {0};
    for (int64_t row = 0; row < swarm_count(swarm); row++) {
        most.position_error = swarm_longer(most.position_error, swarm_get(registers[REGISTER_ERROR].position, row));
        most.velocity_error = swarm_longer(most.velocity_error, swarm_get(registers[REGISTER_ERROR].velocity, row));
        most.speed = swarm_longer(most.speed, swarm_get(registers[REGISTER_STATE].velocity, row));
    }
    team_max(swarm->population.team, (double *)&most, 3);
    const double tolerance = swarm->settings->tolerance, distance = tolerance * swarm->length;
    const double speed = larger(sqrt(most.speed), distance / attempt.dt);
    return isinf(speed) ? NAN
                        : larger(sqrt(most.position_error) / distance, sqrt(most.velocity_error) / (tolerance * speed));
}

const Dynamics SWARM_DYNAMICS = {perform_stage, perform_leap, begin, undo, excess, implicit_solve_linearised};
