// What motors are asked to do. Each holds its joint at a setpoint, which moves at the motor's speed or follows its
// goal. One that has fallen behind its goal by e catches up at a speed of sqrt(a e), from which half of the
// acceleration a that it has stops it just in time.
#include "rigid/joints/joint.h"

// The furthest that a motor moves in a step that the model picks, in radians or thicknesses.
static const double LONGEST_STRIDE = 0.1;

static double timeline_value(const Timeline *timeline, double time) {
    if (timeline->spline.count)
        return spline_at(&timeline->spline, time).value;
    return timeline->formula ? expression_evaluate(timeline->formula, (double[3]){0}, time) : 0;
}

static double signal_of(void *timeline, const double point[3], double time) {
    (void)point;
    return timeline_value(timeline, time);
}

static bool timeline_varies(const Timeline *timeline) {
    return timeline->spline.count > 1 || (timeline->formula && expression_variables(timeline->formula));
}

void timeline_finish(Timeline *timeline, double horizon) {
    if (timeline->spline.count)
        spline_join(&timeline->spline);
    if (timeline_varies(timeline))
        timeline->variation = variation_of_rate((Signal){signal_of, timeline}, horizon);
}

double timeline_at(const Timeline *timeline, double time, Error *error) {
    const double value = timeline_value(timeline, time);
    if (isfinite(value) || !timeline->formula)
        return value;
    error_at_key(error, expression_key(timeline->formula), "is not finite at t = %g", time);
    return 0;
}

void motor_create(const Joints *joints, Joint *joint) {
    const MotorSettings *motor = &joint->settings->motor;
    const int chain = joint->tie->chain;
    joint->has_motor = motor->enabled || chain >= 0;
    joint->max_speed =
        chain >= 0 && isinf(motor->max_speed) ? joints->chains[chain].settings->max_speed : motor->max_speed;
    joint->timeline.formula = motor->speed ? motor->speed : motor->angle ? motor->angle : motor->position;
    const Cue *frames = motor->keyframes.items;
    for (int i = 0; i < motor->keyframes.count; i++)
        spline_add(&joint->timeline.spline, frames[i].time,
                   isnan(frames[i].angle) ? frames[i].position : frames[i].angle);
    timeline_finish(&joint->timeline, joints->horizon);
}

static double goal_at(const Joints *joints, const Joint *joint, double time, Error *error) {
    if (joint->tie->chain < 0)
        return timeline_at(&joint->timeline, time, error) / joint_unit(joint->settings);
    const double share = (time - joints->pass.start) / joints->pass.dt, first = joint->state->motor.goal;
    return first + share * (joint->next_goal - first);
}

Motor motor_advance(const Joints *joints, const Joint *joint, Motor motor, double start, double dt, Error *error) {
    const double min = joint->settings->limits.min, max = joint->settings->limits.max;
    double speed;
    if (joint->settings->motor.speed)
        speed = timeline_at(&joint->timeline, start + dt / 2, error);
    else {
        const double lag = motor.setpoint - motor.goal;
        const double root = larger(0, sqrt(fabs(lag)) - dt / 2 * sqrt(joint->mounting->braking));
        motor.goal = clamped(goal_at(joints, joint, start + dt, error), min, max);
        speed = (motor.goal + copysign(root * root, lag) - motor.setpoint) / dt;
    }
    speed = clamped(speed, -joint->max_speed, joint->max_speed);
    speed = clamped(speed, smaller(min - motor.setpoint, 0) / dt, larger(max - motor.setpoint, 0) / dt);
    return (Motor){motor.goal, motor.setpoint + dt * speed, speed};
}

static double follow(const Timeline *timeline, double time, double dt) {
    return timeline_varies(timeline) ? variation_limit(&timeline->variation, time, dt) : dt;
}

static double limit_stride(const Joints *joints, const Joint *joint, double time, double dt) {
    const double stride = LONGEST_STRIDE * (joint->settings->type == JOINT_HINGE ? 1 : joint->thickness);
    if (joint->tie->chain >= 0)
        return smaller(dt, stride / joint->max_speed);
    const Motor ahead =
        motor_advance(joints, joint, joint->state->motor, time, smaller(dt, joints->horizon), &(Error){0});
    return smaller(dt, stride / fabs(ahead.speed));
}

double joints_step_limit(const Joints *joints, double time, double dt) {
    for (const Chain *chain = joints->chains; chain < joints->chains + joints->chain_count; chain++)
        for (int axis = 0; axis < 3; axis++)
            dt = follow(&chain->target[axis], time, dt);
    for (const Joint *joint = joints->items; joint < joints->items + joints->count; joint++)
        if (joint->has_motor)
            dt = limit_stride(joints, joint, time, follow(&joint->timeline, time, dt));
    return dt;
}
