// Inverse kinematics by damped least squares (Wampler 1986). With e from the tip to the target and J the tip's
// Jacobian, the joints move by
//     J^T (J J^T + damping I)^-1 e.
// The damping is in proportion to |e|, as is the curvature that J leaves out. So it vanishes at a target within reach,
// and keeps a stretched chain from swinging past one beyond. Only moves that bring the tip nearer are taken. All this
// is done on the joints' goals, so the bodies' sag and sway never feed back.
#include "rigid/joints/joint.h"

#include <stdlib.h>

enum { MAX_ITERATIONS = 16 };
// Of the chain's length: a distance that counts as none, and a gain that does.
static const double NEAR_ENOUGH = 1e-7, LEAST_GAIN = 1e-12;
// In radians. It takes a straight chain off its dead point.
static const double NUDGE = 0.1;

// A hinge or a slider of a chain.
typedef struct Lever {
    Joint *joint;
    Vector anchor, axis; // at the start; the tip moves along or about this axis as the coordinate grows
    Vector pivot, column;
    double scale; // the change of its coordinate that counts as much as a radian
    double value, trial;
    bool is_blocked;
} Lever;

typedef struct {
    Lever *levers, *end;
    Vector tip, target; // the former at the start
    double length;      // the sum of the hinges' distances to the tip, or any length without hinges
} Problem;

static bool turns(const Lever *lever) {
    return lever->joint->settings->type == JOINT_HINGE;
}

void chain_create(const Joints *joints, Chain *chain) {
    const Cue *frames = chain->settings->keyframes.items;
    for (int axis = 0; axis < joints->world->dim; axis++) {
        chain->target[axis].formula = chain->settings->target[axis];
        for (int i = 0; i < chain->settings->keyframes.count; i++)
            spline_add(&chain->target[axis].spline, frames[i].time, frames[i].point.at[axis]);
        timeline_finish(&chain->target[axis], joints->horizon);
    }
    chain->levers = ALLOCATE(Lever, chain->limb->count);
    for (int i = 0; i < chain->limb->count; i++) {
        const int end = chain->limb->ends[i];
        const JointSettings *joint = linkage_joint(&joints->linkage, end / 2);
        chain->levers[i] = (Lever){&joints->items[end / 2], joints_place(joints, joint->anchor),
                                   vector_scale(end % 2 ? -1 : 1, joint->axis)};
    }
}

void chain_destroy(Chain *chain) {
    for (int axis = 0; axis < 3; axis++)
        free(chain->target[axis].spline.knots);
    free(chain->levers);
}

static Vector target_at(const Joints *joints, const Chain *chain, double time) {
    Vector target;
    for (int axis = 0; axis < 3; axis++)
        target.at[axis] = timeline_at(&chain->target[axis], time, &joints->world->population.local_error);
    return joints_place(joints, target);
}

double chain_distance(const Joints *joints, const Chain *chain, Posture body, double time) {
    const Vector tip = vector_add(body.centre, quaternion_turn(body.turn, chain->tip->arm));
    return vector_length(joints_shortest(joints, vector_subtract(target_at(joints, chain, time), tip)));
}

// Forward kinematics at the trial values. Leaves the columns of J, and returns e.
static Vector try_out(const Problem *problem) {
    Quaternion turn = NO_TURN;
    Vector shift = {0};
    for (Lever *lever = problem->levers; lever < problem->end; lever++) {
        lever->column = quaternion_turn(turn, lever->axis);
        if (!turns(lever)) {
            shift = vector_step(shift, lever->trial, lever->column);
            continue;
        }
        lever->pivot = vector_add(shift, quaternion_turn(turn, lever->anchor));
        turn = quaternion_multiply(turn, quaternion_about(lever->axis, lever->trial));
        shift = vector_subtract(lever->pivot, quaternion_turn(turn, lever->anchor));
    }
    const Vector tip = vector_add(shift, quaternion_turn(turn, problem->tip));
    for (Lever *lever = problem->levers; lever < problem->end; lever++)
        lever->column = turns(lever) ? vector_cross(lever->column, vector_subtract(tip, lever->pivot))
                                     : vector_scale(lever->scale, lever->column);
    return vector_subtract(problem->target, tip);
}

static Vector try_values(const Problem *problem) {
    for (Lever *lever = problem->levers; lever < problem->end; lever++)
        lever->trial = lever->value;
    return try_out(problem);
}

static double within_limits(const Lever *lever, double value) {
    return clamped(value, lever->joint->settings->limits.min, lever->joint->settings->limits.max);
}

// (J J^T + damping I)^-1 e, by Cramer's rule and without the joints that are blocked.
static Vector solve_damped(const Problem *problem, Vector error, double damping) {
    Vector matrix[3], solution;
    for (int axis = 0; axis < 3; axis++) {
        matrix[axis] = vector_along(axis, damping);
        for (const Lever *lever = problem->levers; lever < problem->end; lever++)
            matrix[axis] = vector_step(matrix[axis], lever->is_blocked ? 0 : lever->column.at[axis], lever->column);
    }
    for (int axis = 0; axis < 3; axis++) {
        const Vector cofactors = vector_cross(matrix[(axis + 1) % 3], matrix[(axis + 2) % 3]);
        solution.at[axis] = vector_dot(error, cofactors) / vector_dot(matrix[axis], cofactors);
    }
    return solution;
}

// Sets the trial values. A joint that would push at its limit is blocked, and the others do without it.
static void propose(const Problem *problem, Vector error, double damping) {
    for (Lever *lever = problem->levers; lever < problem->end; lever++)
        lever->is_blocked = false;
    for (bool is_settled = false; !is_settled;) {
        const Vector pull = solve_damped(problem, error, damping);
        is_settled = true;
        for (Lever *lever = problem->levers; lever < problem->end; lever++) {
            const double wish = lever->value + (lever->is_blocked ? 0 : lever->scale * vector_dot(lever->column, pull));
            lever->trial = within_limits(lever, wish);
            if (!lever->is_blocked && lever->trial == lever->value && wish != lever->value)
                lever->is_blocked = true, is_settled = false;
        }
    }
}

// The share of the way from the goals to the values that the joints' speeds allow.
static double share_within(const Problem *problem, double dt) {
    double share = 1;
    for (const Lever *lever = problem->levers; lever < problem->end; lever++)
        share = fmin(share, dt * lever->joint->max_speed / fabs(lever->value - lever->joint->state->motor.goal));
    return share;
}

// Improves the values until they are further from the goals than the joints go in `dt`.
static void descend(const Problem *problem, double dt) {
    double caution = 0.5;
    for (int i = 0; i < MAX_ITERATIONS && share_within(problem, dt) == 1; i++) {
        const Vector error = try_values(problem);
        const double distance = vector_length(error);
        if (distance < NEAR_ENOUGH * problem->length)
            return;
        propose(problem, error, caution * distance * problem->length);
        const bool is_better = vector_length(try_out(problem)) < distance;
        caution *= is_better ? 1 : 4;
        for (Lever *lever = problem->levers; lever < problem->end && is_better; lever++)
            lever->value = lever->trial;
    }
}

// Makes the next goals go towards the values, if that takes the tip nearer than `distance`.
static bool adopt(const Problem *problem, double dt, double distance) {
    const double share = share_within(problem, dt);
    for (Lever *lever = problem->levers; lever < problem->end; lever++)
        lever->trial = lever->joint->state->motor.goal + share * (lever->value - lever->joint->state->motor.goal);
    if (!(vector_length(try_out(problem)) < distance - LEAST_GAIN * problem->length))
        return false;
    for (Lever *lever = problem->levers; lever < problem->end; lever++)
        lever->joint->next_goal = lever->trial;
    return true;
}

// Starts from the goals, with the hinges bent by `nudge` to alternate sides.
static void restart(const Problem *problem, double nudge) {
    for (Lever *lever = problem->levers; lever < problem->end; lever++) {
        nudge = turns(lever) ? -nudge : nudge;
        lever->value = within_limits(lever, lever->joint->state->motor.goal + (turns(lever) ? nudge : 0));
    }
}

static Problem pose_problem(const Joints *joints, const Chain *chain, double time) {
    Problem problem = {chain->levers, chain->levers + chain->limb->count, chain->tip->start,
                       target_at(joints, chain, time)};
    for (Lever *lever = problem.levers; lever < problem.end; lever++)
        problem.length += larger(turns(lever) ? vector_length(vector_subtract(problem.tip, lever->anchor)) : 0,
                                 lever->joint->thickness);
    for (Lever *lever = problem.levers; lever < problem.end; lever++) {
        lever->scale = turns(lever) ? 1 : problem.length / chain->limb->count;
        lever->joint->next_goal = lever->joint->state->motor.goal;
    }
    return problem;
}

void chain_plan(Joints *joints, const Chain *chain, Step pass) {
    const Problem problem = pose_problem(joints, chain, pass.end);
    restart(&problem, 0);
    const double distance = vector_length(try_values(&problem));
    if (distance < NEAR_ENOUGH * problem.length)
        return;
    const double nudges[] = {0, NUDGE, -NUDGE};
    for (int i = 0; i < LENGTH(nudges); i++) {
        restart(&problem, nudges[i]);
        descend(&problem, i == 0 ? pass.dt : INFINITY);
        if (adopt(&problem, pass.dt, distance))
            return;
    }
}
