// A joint's part of a sweep. Its rows J are solved as one block, by J M^-1 J^T = L D L^T. The rows of L^-1 J do not
// disturb each other, so each takes the scalar update of solvers/projected.h. The coordinate's row comes last: its
// pivot is the Schur complement of those that are held, and motors and limits act through the inertia that the joint
// leaves, however far off its anchor is.
//
// The bodies move in straight lines, so the soft sweep aims each row along the chord to where it holds again, and the
// rigid sweep turns the velocity back to the tangent. That is RATTLE (Andersen 1983), which does not drain energy.
#include "rigid/joints/joint.h"

static Vector vector_of_part(const Oct *twist, int part) {
    return (Vector){{(*twist)[part], (*twist)[part + 1], (*twist)[part + 2]}};
}

static Velocities velocities_of(const Slots *slots, int32_t slot) {
    return (Velocities){vector_of_part(&slots->velocity[slot], LINEAR),
                        vector_of_part(&slots->velocity[slot], ANGULAR)};
}

// The slots' inertia is that of the pass's start, with which a steady torque would do work on a body that turns.
static Mobility mobility_of(const Slots *slots, int32_t slot, const Convex *convex, Quaternion turn) {
    Mobility mobility = {slots->mobility[slot][INVERSE_MASS]};
    const Frame frame = frame_create((Vector){0}, turn);
    for (int own = 0; own < 3 && convex; own++)
        for (int axis = 0; axis < 3; axis++)
            mobility.angular[axis] =
                vector_step(mobility.angular[axis],
                            mobility.linear / convex->moments.at[own] * frame.axes[own].at[axis], frame.axes[own]);
    return mobility;
}

// The change of spin from an angular impulse.
static Vector spin_from(const Mobility *mobility, Vector a) {
    const Vector *rows = mobility->angular;
    return (Vector){{vector_dot(rows[0], a), vector_dot(rows[1], a), vector_dot(rows[2], a)}};
}

static double screw_dot(const Screw *a, const Screw *b) {
    return vector_dot(a->linear, b->linear) + vector_dot(a->angular[0], b->angular[0]) +
           vector_dot(a->angular[1], b->angular[1]);
}

static Velocities velocities_step(Velocities a, double factor, Velocities b) {
    return (Velocities){vector_step(a.velocity, factor, b.velocity), vector_step(a.spin, factor, b.spin)};
}

static void push(Slots *slots, int32_t slot, Velocities change) {
    const double *v = change.velocity.at, *w = change.spin.at;
    slots->velocity[slot] += (Oct){(real)v[0], (real)v[1], (real)v[2], (real)w[0], (real)w[1], (real)w[2]};
}

// Applies multiples of the rows, and takes back the changes of velocity that are `undone`.
static void apply(Active *active, Slots *slots, const double multipliers[], const Velocities undone[2]) {
    const Geometry *geometry = &active->geometry;
    Impulses *impulses = &active->impulses;
    Screw sum = {0};
    for (int i = 0; i < active->count; i++) {
        const Screw *row = &geometry->rows[i];
        sum.linear = vector_step(sum.linear, multipliers[i], row->linear);
        for (int side = 0; side < 2; side++)
            sum.angular[side] = vector_step(sum.angular[side], multipliers[i], row->angular[side]);
        if (geometry->is_angular[i])
            impulses->couple = vector_step(impulses->couple, multipliers[i], row->angular[0]);
    }
    impulses->linear = vector_add(impulses->linear, sum.linear);
    for (int side = 0; side < 2; side++) {
        const Mobility *mobility = &active->mobilities[side];
        const double sign = side ? -1 : 1;
        const Velocities change = {vector_scale(sign * mobility->linear, sum.linear),
                                   vector_scale(sign, spin_from(mobility, sum.angular[side]))};
        impulses->changes[side] = velocities_step(impulses->changes[side], 1, change);
        push(slots, active->slots[side], undone ? velocities_step(change, -1, undone[side]) : change);
    }
}

// What has been applied, by the present rows.
static void find_multipliers(const Active *active, double multipliers[]) {
    const Geometry *geometry = &active->geometry;
    const Impulses *impulses = &active->impulses;
    for (int i = 0; i < active->count; i++)
        multipliers[i] = i == geometry->held
                             ? impulses->efforts[BY_MOTOR] + impulses->efforts[BY_MIN] - impulses->efforts[BY_MAX]
                         : geometry->is_angular[i] ? vector_dot(geometry->rows[i].angular[0], impulses->couple)
                                                   : vector_dot(geometry->rows[i].linear, impulses->linear);
}

// These three multiply by L^-1, L^-T and L^T in place.
static void substitute_forward(const Active *active, double values[]) {
    for (int i = 1; i < active->count; i++)
        for (int j = 0; j < i; j++)
            values[i] -= active->factors[i][j] * values[j];
}

static void substitute_backward(const Active *active, double values[]) {
    for (int i = active->count - 1; i > 0; i--)
        for (int j = 0; j < i; j++)
            values[j] -= active->factors[i][j] * values[i];
}

static void decouple(const Active *active, double values[]) {
    for (int i = 1; i < active->count; i++)
        for (int j = 0; j < i; j++)
            values[j] += active->factors[i][j] * values[i];
}

static void factorise(Active *active) {
    const Screw *rows = active->geometry.rows;
    const Mobility *first = &active->mobilities[0], *second = &active->mobilities[1];
    for (int i = 0; i < active->count; i++) {
        const Screw response = {vector_scale(first->linear + second->linear, rows[i].linear),
                                {spin_from(first, rows[i].angular[0]), spin_from(second, rows[i].angular[1])}};
        double scaled[MOST_ROWS]; // this row of L D
        for (int j = 0; j <= i; j++) {
            scaled[j] = screw_dot(&response, &rows[j]);
            for (int k = 0; k < j; k++)
                scaled[j] -= scaled[k] * active->factors[j][k];
            active->factors[i][j] = j < i ? scaled[j] * active->inverse_pivots[j] : scaled[j];
        }
        active->inverse_pivots[i] = 1 / active->factors[i][i];
    }
}

Posture active_posture(const Active *active, const Slots *slots, int side) {
    const int32_t slot = active->slots[side];
    if (active->rows[side] < 0)
        return (Posture){active->centres[side], NO_TURN};
    return (Posture){vector_add(active->centres[side], vector_of_part(&slots->shift[slot], LINEAR)),
                     quaternion_of_reals((const real *)&slots->orientation[slot])};
}

static void measure(Active *active, const Slots *slots, int dim) {
    const Joint *joint = active->joint;
    const Posture postures[2] = {active_posture(active, slots, 0), active_posture(active, slots, 1)};
    geometry_measure(&active->geometry, joint, postures, dim);
    active->count = active->geometry.held + (joint->has_motor || joint->settings->limits.enabled);
    for (int side = 0; side < 2; side++)
        active->mobilities[side] = mobility_of(slots, active->slots[side], joint->convexes[side], postures[side].turn);
    factorise(active);
    memcpy(active->gaps, active->geometry.gaps, sizeof active->gaps);
    substitute_forward(active, active->gaps);
    active->is_stale = false;
}

// Replaces the impulses that the velocities hold with their like along the present rows.
static void redirect(Active *active, Slots *slots) {
    double multipliers[MOST_ROWS];
    find_multipliers(active, multipliers);
    const Impulses before = active->impulses;
    active->impulses = (Impulses){0};
    memcpy(active->impulses.efforts, before.efforts, sizeof before.efforts);
    apply(active, slots, multipliers, before.changes);
}

void joints_prepare(Joints *joints, Slots *slots, const Substep *substep) {
    for (Active *active = joints->actives; active < joints->actives + joints->active_count; active++) {
        const JointState *state = active->joint->state;
        for (int side = 0; side < 2; side++) {
            const Whereabouts *body = &joints->bodies[active->joint->tie->members[side]];
            active->velocities[side] = (Velocities){body->velocity, body->spin};
            active->slots[side] = active->rows[side] < 0 ? slots->ground : active->slots[side];
        }
        active->geometry.coordinate = state->coordinate;
        active->motor = state->motor;
        active->impulses =
            (Impulses){vector_scale(substep->dt, state->force), vector_scale(substep->dt, state->torque)};
        for (int i = 0; i < EFFORT_COUNT; i++)
            active->impulses.efforts[i] = substep->dt * state->efforts[i];
        measure(active, slots, joints->world->dim);
        redirect(active, slots);
    }
}

// A motor is a spring to its setpoint, which slips once the spring is stretched well past the largest effort.
static void aim_motor(const Joints *joints, Active *active, const Substep *substep) {
    const int last = active->geometry.held;
    const double slack = 2 * active->joint->settings->motor.max_effort * active->factors[last][last] /
                         (substep->frequency * substep->frequency);
    active->motor.setpoint = clamped(active->motor.setpoint, active->gaps[last] - slack, active->gaps[last] + slack);
    active->motor = motor_advance(joints, active->joint, active->motor, substep->start, substep->dt,
                                  &joints->world->population.local_error);
}

void joints_aim(Joints *joints, Slots *slots, const Substep *substep) {
    joints->substep = *substep;
    for (Active *active = joints->actives; active < joints->actives + joints->active_count; active++) {
        redirect(active, slots);
        geometry_find_bends(&active->geometry, active->joint, active->velocities, active->count, substep->dt,
                            active->bends);
        if (active->joint->has_motor)
            aim_motor(joints, active, substep);
    }
}

void joints_begin_impact(Joints *joints) {
    for (Active *active = joints->actives; active < joints->actives + joints->active_count; active++) {
        active->set_aside = active->impulses;
        active->impulses = (Impulses){0};
    }
}

void joints_end_impact(Joints *joints) {
    for (Active *active = joints->actives; active < joints->actives + joints->active_count; active++)
        active->impulses = active->set_aside;
}

// Moves an effort within its bounds, and returns how far.
static double exert(double *effort, double impulse, double leak, double low, double high) {
    const double before = *effort;
    *effort = clamped(before + (1 - leak) * impulse - leak * before, low, high);
    return *effort - before;
}

// Returns the impulse along the coordinate, which has this velocity once the other rows hold. A limit that is not yet
// reached lets the joint close the gap within a substep, and a bounded effort has no time to act in an impact.
static double drive(Active *active, const Substep *substep, SweepKind kind, double velocity) {
    const JointSettings *settings = active->joint->settings;
    const int last = active->geometry.held;
    const double mass = active->inverse_pivots[last], mobility = active->factors[last][last], at = active->gaps[last];
    const Softness soft = kind == SWEEP_SOFT ? substep->softness : (Softness){0};
    double *efforts = active->impulses.efforts, change = 0;
    if (active->joint->has_motor && (kind != SWEEP_IMPACT || isinf(settings->motor.max_effort))) {
        const double most = settings->motor.max_effort * substep->dt;
        const double speed = active->motor.speed, offset = at - (active->motor.setpoint - substep->dt * speed);
        const double error = velocity - speed + soft.rate * offset;
        change = exert(&efforts[BY_MOTOR], -mass * error, soft.leak, -most, most);
    }
    for (int limit = BY_MIN; limit <= BY_MAX; limit++) {
        const double sign = limit == BY_MIN ? 1 : -1;
        const double gap = limit == BY_MIN ? at - settings->limits.min : settings->limits.max - at;
        const double error = sign * (velocity + mobility * change) + gap * (gap > 0 ? 1 / substep->dt : soft.rate);
        if (!isinf(gap))
            change += sign * exert(&efforts[limit], -mass * error, gap > 0 ? 0 : soft.leak, 0, INFINITY);
    }
    return change;
}

static void solve(Active *active, Slots *slots, const Substep *substep, SweepKind kind) {
    const Geometry *geometry = &active->geometry;
    const Velocities first = velocities_of(slots, active->slots[0]), second = velocities_of(slots, active->slots[1]);
    const Screw motion = {vector_subtract(first.velocity, second.velocity),
                          {first.spin, vector_scale(-1, second.spin)}};
    const Softness soft = kind == SWEEP_SOFT ? substep->softness : (Softness){0};
    double changes[MOST_ROWS] = {0}, multipliers[MOST_ROWS] = {0};
    for (int i = 0; i < active->count; i++)
        changes[i] =
            screw_dot(&geometry->rows[i], &motion) + (kind == SWEEP_SOFT ? substep->dt / 2 * active->bends[i] : 0);
    substitute_forward(active, changes);
    if (kind == SWEEP_SOFT) {
        find_multipliers(active, multipliers);
        decouple(active, multipliers);
    }
    active->residual = 0;
    for (int i = 0; i < active->count; i++) {
        changes[i] = i == geometry->held
                         ? drive(active, substep, kind, changes[i])
                         : (soft.leak - 1.0) * active->inverse_pivots[i] * (changes[i] + soft.rate * active->gaps[i]) -
                               soft.leak * multipliers[i];
        active->residual = larger(active->residual, fabs(changes[i]) * active->factors[i][i] *
                                                        (geometry->is_angular[i] ? active->joint->lever : 1));
    }
    substitute_backward(active, changes);
    apply(active, slots, changes, NULL);
}

void joints_sweep(Joints *joints, Slots *slots, const Substep *substep, SweepKind kind) {
    for (Active *active = joints->actives; active < joints->actives + joints->active_count; active++) {
        if (active->is_stale && kind != SWEEP_SOFT)
            measure(active, slots, joints->world->dim);
        solve(active, slots, substep, kind);
        active->is_stale = kind == SWEEP_SOFT;
        for (int side = 0; side < 2 && kind == SWEEP_RIGID; side++)
            active->velocities[side] = velocities_of(slots, active->slots[side]);
    }
}

// How far the coordinate is past a limit or from its setpoint.
static double overshoot(const Active *active) {
    const JointSettings *settings = active->joint->settings;
    const double at = active->gaps[active->geometry.held];
    return larger(larger(settings->limits.min - at, at - settings->limits.max),
                  active->joint->has_motor ? fabs(at - active->motor.setpoint) : 0);
}

// The smaller of each row's gap and what its load would open at rest: more substeps mend neither a gap without a load
// nor a brief jolt.
static double strain_of(const Active *active, const Substep *substep) {
    double multipliers[MOST_ROWS], strain = 0;
    find_multipliers(active, multipliers);
    decouple(active, multipliers);
    for (int i = 0; i < active->count; i++) {
        const double sag =
            fabs(multipliers[i]) * active->factors[i][i] / (substep->dt * substep->frequency * substep->frequency);
        const double gap = i == active->geometry.held ? overshoot(active) : fabs(active->gaps[i]);
        strain = larger(strain, smaller(sag, gap) * (active->geometry.is_angular[i] ? active->joint->lever : 1));
    }
    return strain / active->joint->thickness;
}

void joints_review(const Joints *joints, Findings *findings) {
    for (const Active *active = joints->actives; active < joints->actives + joints->active_count; active++) {
        findings->residual = larger(findings->residual, active->residual);
        findings->strain = larger(findings->strain, strain_of(active, &joints->substep));
    }
}
