// Checks the joints against the bodies, and fixes them in those at the start of a run.
#include "rigid/joints/joint.h"

#include "particles/seeding/figure.h"

#include <stdlib.h>

// How far a joint may start past a limit or from its motor's goal, in radians or thicknesses.
static const double LEEWAY = 0.02;

// `count` is the number of ids that the set starts with, or 0 if that is not known yet.
static bool check_end(const Linkage *linkage, int end, int64_t count, bool is_missing, Error *error) {
    const Member *member = &linkage->members[linkage->ties[end / 2].members[end % 2]];
    const char *name = linkage_joint(linkage, end / 2)->between.names[end % 2];
    const char *set = linkage->settings->bodies.names[member->set];
    if (is_missing || (count && member->id >= count))
        return error_at_key(error, linkage_key(linkage, end / 2, "between").text,
                            "there is no body %s at the start; %s", name,
                            count ? text_format("the ids of %s end at %lld", set, (long long)count - 1).text
                                  : "its set has none, and those that are emitted cannot have joints");
    return count <= 1 || strchr(name, '.') ||
           error_at_key(error, linkage_key(linkage, end / 2, "between").text,
                        "%s has several bodies; name one by its id, as in %s.0", set, set);
}

static bool check_joint(const Linkage *linkage, int index, const Named *sets, Error *error) {
    const Tie *tie = &linkage->ties[index];
    const MotorSettings *motor = &linkage_joint(linkage, index)->motor;
    for (int side = 0; side < 2; side++) {
        if (tie->members[side] == THE_WORLD)
            continue;
        const int set = linkage->members[tie->members[side]].set;
        const SetSettings *settings = (const SetSettings *)sets->items + set;
        if (!isnan(settings->lifetime))
            return error_at_key(error, linkage_key(linkage, index, "between").text,
                                "%s has a lifetime, and a body with a joint cannot expire", sets->names[set]);
        const Placement *place = settings->place;
        const int64_t count = !place ? 0 : place->count > 0 ? place->count : place->points.count;
        if (!check_end(linkage, 2 * index + side, count, false, error))
            return false;
    }
    return !motor->enabled || motor_has_orders(motor) || tie->chain >= 0 ||
           error_at_key(error, linkage_key(linkage, index, "motor").text,
                        "needs one of speed, angle, position and keyframes, unless a chain drives the joint");
}

bool joints_check(const RigidSettings *settings, const Named *sets, Error *error) {
    Linkage linkage;
    bool is_right = linkage_create(&linkage, settings, error);
    for (int i = 0; i < settings->joints.count && is_right; i++)
        is_right = check_joint(&linkage, i, sets, error);
    linkage_destroy(&linkage);
    return is_right;
}

static bool check_bodies(const Joints *joints, Error *error) {
    for (int end = 0; end < 2 * joints->count; end++) {
        const int member = joints->linkage.ties[end / 2].members[end % 2];
        const Set *set = &joints->world->population.sets[joints->linkage.members[member].set];
        if (member != THE_WORLD &&
            !check_end(&joints->linkage, end, set->next_id, !joints->bodies[member].is_there, error))
            return false;
    }
    return true;
}

// Where the case puts a member, which is what its anchors refer to. One from `initial.from` may have moved since, and
// only `place.points` tells from where.
static Posture described_posture(const Joints *joints, int member) {
    const Population *population = &joints->world->population;
    const Member *body = &joints->linkage.members[member];
    const Set *set = &population->sets[body->set];
    const Placement *place = set->settings->place;
    if (member == THE_WORLD || !population->state.particles.sets[body->set].is_inherited || !place ||
        body->id >= place->points.count)
        return joints_posture(joints, member);
    const Stance stance = figure_at(population, set, vector_from(place->points.positions[body->id]));
    return (Posture){stance.centre,
                     quaternion_multiply(stance.turn, world_body(joints->world, body->set)->convex.principal)};
}

// A point in a member, by its principal axes.
static Vector arm_to(const Joints *joints, int member, Vector point) {
    const Posture posture = described_posture(joints, member);
    const Vector arm = joints_shortest(joints, vector_subtract(point, posture.centre));
    return quaternion_turn(quaternion_invert(posture.turn), arm);
}

static void find_anchors(const Joints *joints, const Joint *joint, Vector anchors[2]) {
    const JointSettings *settings = joint->settings;
    const int *members = joint->tie->members;
    const Vector centre = described_posture(joints, members[members[0] == THE_WORLD]).centre;
    anchors[0] = anchors[1] = isnan(settings->anchor.at[0]) ? centre : joints_place(joints, settings->anchor);
    if (settings->anchors.count)
        for (int side = 0; side < 2; side++)
            anchors[side] = joints_place(joints, vector_from(settings->anchors.positions[side]));
    else if (settings->type == JOINT_DISTANCE)
        anchors[1] = vector_add(
            centre, joints_shortest(joints, vector_subtract(described_posture(joints, members[1]).centre, centre)));
}

// An upper bound on the inertia of the bodies on one side of a joint, as they start.
static double carried_inertia(const Joints *joints, int index, int side, Vector anchor, bool *holds_world) {
    const Joint *joint = &joints->items[index];
    int *members = ALLOCATE(int, joints->linkage.member_count);
    const int count = linkage_list_side(&joints->linkage, joint->tie->members[side], index, members);
    double inertia = 0;
    for (const int *member = members; member < members + count; member++) {
        *holds_world |= *member == THE_WORLD;
        if (*member == THE_WORLD)
            continue;
        const RigidBody *body = world_body(joints->world, joints->linkage.members[*member].set);
        const Vector arm = arm_to(joints, *member, anchor), moments = body->convex.moments;
        const double gyration = vector_dot(arm, arm) + larger(moments.at[0], moments.at[2]);
        inertia += body_mass(body) * (joint->settings->type == JOINT_HINGE ? gyration : 1);
    }
    free(members);
    return inertia;
}

// In a loop both sides reach the world, and then all bodies count.
static double find_braking(const Joints *joints, int index, Vector anchor) {
    const double most = joints->items[index].settings->motor.max_effort;
    if (isinf(most) || joints->items[index].settings->motor.speed)
        return INFINITY;
    bool holds_world[2] = {false, false};
    double inertias[2];
    for (int side = 0; side < 2; side++)
        inertias[side] = carried_inertia(joints, index, side, anchor, &holds_world[side]);
    if (holds_world[0] && holds_world[1])
        return most / (inertias[0] + inertias[1]);
    return most * ((holds_world[0] ? 0 : 1 / inertias[0]) + (holds_world[1] ? 0 : 1 / inertias[1]));
}

static void mount(Joints *joints, int index) {
    const Joint *joint = &joints->items[index];
    Vector anchors[2];
    find_anchors(joints, joint, anchors);
    for (int side = 0; side < 2; side++) {
        joint->mounting->arms[side] = arm_to(joints, joint->tie->members[side], anchors[side]);
        joint->mounting->turns[side] = quaternion_invert(described_posture(joints, joint->tie->members[side]).turn);
    }
    joint->state->apart = vector_subtract(anchors[0], anchors[1]);
    joint->mounting->length = vector_length(joint->state->apart);
    joint->mounting->braking = find_braking(joints, index, anchors[0]);
}

// Of a hinge's whole turns, that nearest to its goal or else to its limits is taken.
static void start_state(const Joints *joints, const Joint *joint) {
    const JointSettings *settings = joint->settings;
    const bool has_goal = motor_has_goal(&settings->motor);
    const double goal =
        has_goal ? timeline_at(&joint->timeline, 0, &joints->world->population.local_error) / joint_unit(settings) : 0;
    Posture postures[2];
    joints_postures(joints, joint, postures);
    const double middle = (settings->limits.min + settings->limits.max) / 2;
    Geometry geometry = {.coordinate = !joints->world->population.source.inherits ? 0
                                       : has_goal || !isfinite(middle)            ? goal
                                                                                  : middle};
    geometry_measure(&geometry, joint, postures, joints->world->dim);
    const double at = geometry.coordinate;
    *joint->state =
        (JointState){.apart = geometry.apart,
                     .coordinate = at,
                     .shown = at * joint_unit(settings),
                     .motor = {clamped(has_goal ? goal : at, settings->limits.min, settings->limits.max), at}};
}

static bool check_start(const Joints *joints, int index, Error *error) {
    const Joint *joint = &joints->items[index];
    const JointSettings *settings = joint->settings;
    const JointState *state = joint->state;
    const double leeway = LEEWAY * (joint_unit(settings) == 1 ? joint->thickness : 1);
    if (joint_is_rod(settings) && joint->mounting->length < leeway)
        return error_at_key(error, linkage_key(&joints->linkage, index, "anchors").text,
                            "the two lie at one point, which a joint of type ball holds");
    if (state->coordinate < settings->limits.min - leeway || state->coordinate > settings->limits.max + leeway)
        return error_at_key(error, linkage_key(&joints->linkage, index, isnan(settings->cone) ? "limits" : "cone").text,
                            "the joint starts at %.9g, which is out of this range", state->shown);
    if (joint->has_motor && fabs(state->motor.goal - state->coordinate) > leeway && isinf(joint->max_speed) &&
        isinf(settings->motor.max_effort))
        return error_at_key(error, linkage_key(&joints->linkage, index, "motor").text,
                            "asks for %.9g at t = 0, but the joint starts at %.9g; start from there, or give the "
                            "max_speed at which to catch up",
                            state->motor.goal * joint_unit(settings), state->shown);
    return true;
}

static void mount_tip(const Joints *joints, const Chain *chain) {
    const int member = chain->limb->tip;
    chain->tip->start = isnan(chain->settings->tip.at[0]) ? described_posture(joints, member).centre
                                                          : joints_place(joints, chain->settings->tip);
    chain->tip->arm = arm_to(joints, member, chain->tip->start);
    *chain->distance = chain_distance(joints, chain, joints_posture(joints, member), 0);
}

bool joints_start(Joints *joints, Error *error) {
    if (!joints->count)
        return true;
    joints_locate(joints);
    if (!check_bodies(joints, error))
        return false;
    for (int i = 0; i < joints->count; i++) {
        mount(joints, i);
        start_state(joints, &joints->items[i]);
    }
    for (int i = 0; i < joints->chain_count; i++)
        mount_tip(joints, &joints->chains[i]);
    if (!population_agree(&joints->world->population, error))
        return false;
    for (int i = 0; i < joints->count; i++)
        if (!check_start(joints, i, error))
            return false;
    return true;
}
