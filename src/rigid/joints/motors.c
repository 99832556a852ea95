// What motors are asked to do. Each holds its joint at a setpoint, which moves at the motor's speed or follows its
// goal. One that has fallen behind its goal by e catches up at a speed of sqrt(a e), from which half of the
// acceleration a that it has stops it just in time.
#include "rigid/joints/joint.h"

// The furthest that a motor moves in a step that the model picks, in radians or thicknesses.
static const double LONGEST_STRIDE = 0.1;

static double schedule_value(const Schedule *schedule, double time) {
    if (schedule->spline.count)
        return spline_at(&schedule->spline, time).value;
    return schedule->formula ? expression_evaluate(schedule->formula, (double[3]){0}, time) : 0;
}

static double signal_of(void *schedule, const double point[3], double time) {
    (void)point;
    return schedule_value(schedule, time);
}

static bool schedule_varies(const Schedule *schedule) {
    return schedule->spline.count > 1 || (schedule->formula && expression_variables(schedule->formula));
}

void schedule_finish(Schedule *schedule, double horizon) {
    if (schedule->spline.count)
        spline_join(&schedule->spline);
    if (schedule_varies(schedule))
        schedule->variation = variation_of_rate((Signal){signal_of, schedule}, horizon);
}

double schedule_at(const Joints *joints, const Schedule *schedule, double time) {
    const double value = schedule_value(schedule, time);
    if (isfinite(value) || !schedule->formula)
        return value;
    error_at_key(&joints->world->population.local_error, expression_key(schedule->formula), "is not finite at t = %g",
                 time);
    return 0;
}

void motor_create(const Joints *joints, Joint *joint) {
    const MotorSettings *motor = &joint->settings->motor;
    const int chain = joint->tie->chain;
    joint->has_motor = motor->enabled || chain >= 0;
    joint->max_speed =
        chain >= 0 && isinf(motor->max_speed) ? joints->chains[chain].settings->max_speed : motor->max_speed;
    joint->schedule.formula = motor->speed ? motor->speed : motor->angle ? motor->angle : motor->position;
    const Waypoint *frames = motor->keyframes.items;
    for (int i = 0; i < motor->keyframes.count; i++)
        spline_add(&joint->schedule.spline, frames[i].time,
                   isnan(frames[i].angle) ? frames[i].position : frames[i].angle);
    schedule_finish(&joint->schedule, joints->horizon);
}

static double goal_at(const Joints *joints, const Joint *joint, double time) {
    if (joint->tie->chain < 0)
        return schedule_at(joints, &joint->schedule, time) / joint_unit(joint->settings);
    const double share = (time - joints->pass.start) / joints->pass.dt;
    return joint->state->goal + share * (joint->next_goal - joint->state->goal);
}

void motor_advance(const Joints *joints, const Joint *joint, double start, double dt, double *goal, double *setpoint) {
    const JointSettings *settings = joint->settings;
    double move;
    if (settings->motor.speed)
        move = dt * schedule_at(joints, &joint->schedule, start + dt / 2);
    else {
        const double lag = *setpoint - *goal;
        const double root = larger(0, sqrt(fabs(lag)) - dt / 2 * sqrt(joint->mounting->braking));
        *goal = clamped(goal_at(joints, joint, start + dt), settings->limits.min, settings->limits.max);
        move = *goal + copysign(root * root, lag) - *setpoint;
    }
    const double next = *setpoint + clamped(move, -dt * joint->max_speed, dt * joint->max_speed);
    *setpoint = clamped(next, smaller(settings->limits.min, *setpoint), larger(settings->limits.max, *setpoint));
}

static double follow(const Schedule *schedule, double time, double dt) {
    return schedule_varies(schedule) ? variation_limit(&schedule->variation, time, dt) : dt;
}

static double limit_stride(const Joints *joints, const Joint *joint, double time, double dt) {
    const double stride = LONGEST_STRIDE * (joint->settings->type == JOINT_HINGE ? 1 : joint->thickness);
    if (joint->tie->chain >= 0)
        return smaller(dt, stride / joint->max_speed);
    double goal = joint->state->goal, setpoint = joint->state->setpoint;
    const double probe = smaller(dt, joints->horizon);
    motor_advance(joints, joint, time, probe, &goal, &setpoint);
    const double move = fabs(setpoint - joint->state->setpoint);
    return move > stride ? probe * stride / move : dt;
}

double joints_step_limit(const Joints *joints, double time, double dt) {
    for (const Chain *chain = joints->chains; chain < joints->chains + joints->chain_count; chain++)
        for (int axis = 0; axis < 3; axis++)
            dt = follow(&chain->target[axis], time, dt);
    for (const Joint *joint = joints->items; joint < joints->items + joints->count; joint++)
        if (joint->has_motor)
            dt = limit_stride(joints, joint, time, follow(&joint->schedule, time, dt));
    return dt;
}
