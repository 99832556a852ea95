// The joints' state, and how the ranks come to share it: one sum tells them where the jointed bodies are before a pass,
// and another what became of the joints.
#include "rigid/joints/joint.h"

#include "particles/drives.h"

#include <stdlib.h>

enum { MOST_MONITORED = 32 };

#define DOUBLES_IN(type) ((int64_t)(sizeof(type) / sizeof(double)))

static int64_t state_length(const Joints *joints) {
    return joints->count * DOUBLES_IN(JointState) + joints->chain_count;
}

static void declare_monitors(const Joint *joint, const char *name, int dim, State *state) {
    const JointSettings *settings = joint->settings;
    for (int axis = 0; axis < dim; axis++)
        state_add_number(state, &joint->state->force.at[axis], NUMBER_MONITORED, "%s.force_%c", name, "xyz"[axis]);
    for (int axis = dim == 3 ? 0 : 2; axis < 3 && settings->type != JOINT_DISTANCE; axis++)
        state_add_number(state, &joint->state->torque.at[axis], NUMBER_MONITORED, "%s.torque_%c", name, "xyz"[axis]);
    const char *coordinates[] = {[JOINT_BALL] = settings->limits.enabled ? "angle" : NULL,
                                 [JOINT_HINGE] = "angle",
                                 [JOINT_SLIDER] = "position",
                                 [JOINT_DISTANCE] = "length"};
    if (coordinates[settings->type])
        state_add_number(state, &joint->state->shown, NUMBER_MONITORED, "%s.%s", name, coordinates[settings->type]);
    if (joint->has_motor)
        state_add_number(state, &joint->state->efforts[BY_MOTOR], NUMBER_MONITORED, "%s.effort", name);
}

static void declare(const Joints *joints, State *state) {
    const RigidSettings *settings = joints->world->settings;
    for (int i = 0; i < joints->count; i++) {
        const int monitored = joints->items[i].settings->monitored;
        if (monitored == MONITORED_AUTO ? joints->count <= MOST_MONITORED : monitored == MONITORED_TRUE)
            declare_monitors(&joints->items[i], settings->joints.names[i], joints->world->dim, state);
    }
    for (int i = 0; i < joints->chain_count; i++)
        state_add_number(state, joints->chains[i].distance, NUMBER_MONITORED, "%s.distance", settings->chains.names[i]);
    state_add_list(state, (double *)joints->mountings, joints->count * DOUBLES_IN(Mounting), "joint_mountings");
    state_add_list(state, (double *)joints->states, state_length(joints), "joint_states");
    state_add_list(state, (double *)joints->tips, joints->chain_count * DOUBLES_IN(Tip), "chain_tips");
}

static void create_joint(Joints *joints, int index) {
    Joint *joint = &joints->items[index];
    *joint = (Joint){linkage_joint(&joints->linkage, index), &joints->mountings[index], &joints->states[index],
                     &joints->linkage.ties[index],           .thickness = INFINITY,     .lever = INFINITY};
    const Vector axis = joint->basis[2] = joint->settings->axis;
    joint->basis[0] = vector_perpendicular(axis);
    joint->basis[1] = vector_cross(axis, joint->basis[0]);
    for (int side = 0; side < 2; side++)
        if (joint->tie->members[side] != THE_WORLD) {
            const int set = joints->linkage.members[joint->tie->members[side]].set;
            const Convex *convex = joint->convexes[side] = &world_body(joints->world, set)->convex;
            joint->thickness = smaller(joint->thickness, 2 * convex->inner_radius);
            joint->lever = smaller(joint->lever, convex->outer_radius);
        }
    motor_create(joints, joint);
}

Joints *joints_create(World *world) {
    const int count = world->settings->joints.count, chains = world->settings->chains.count;
    Joints *joints = ALLOCATE(Joints, 1);
    *joints = (Joints){world,
                       .count = count,
                       .chain_count = chains,
                       .items = ALLOCATE(Joint, count),
                       .chains = ALLOCATE(Chain, chains),
                       .actives = ALLOCATE(Active, count),
                       .mountings = ALLOCATE(Mounting, count),
                       .tips = ALLOCATE(Tip, chains),
                       .horizon = drives_horizon(&world->population)};
    linkage_create(&joints->linkage, world->settings, &(Error){0}); // joints_check() has passed
    joints->bodies = ALLOCATE(Whereabouts, joints->linkage.member_count);
    joints->states = memory_allocate((size_t)state_length(joints), sizeof(double));
    for (int i = 0; i < chains; i++) {
        joints->chains[i] = (Chain){(const ChainSettings *)world->settings->chains.items + i, &joints->linkage.limbs[i],
                                    &joints->tips[i], (double *)(joints->states + count) + i};
        chain_create(joints, &joints->chains[i]);
    }
    for (int i = 0; i < count; i++)
        create_joint(joints, i);
    declare(joints, &world->population.state);
    return joints;
}

void joints_destroy(Joints *joints) {
    if (!joints)
        return;
    for (int i = 0; i < joints->count; i++)
        free(joints->items[i].timeline.spline.knots);
    for (int i = 0; i < joints->chain_count; i++)
        chain_destroy(&joints->chains[i]);
    linkage_destroy(&joints->linkage);
    void *const owned[] = {joints->items,     joints->chains, joints->actives, joints->bodies,
                           joints->mountings, joints->states, joints->tips,    joints};
    for (int i = 0; i < LENGTH(owned); i++)
        free(owned[i]);
}

bool joints_exempt(const Joints *joints, uint64_t first, uint64_t second) {
    return joints->count && linkage_exempts(&joints->linkage, first, second);
}

void joints_locate(Joints *joints) {
    const Population *population = &joints->world->population;
    memset(joints->bodies, 0, (size_t)joints->linkage.member_count * sizeof(Whereabouts));
    for (int64_t row = 0; row < population->store.rows.count; row++) {
        const int member = linkage_member(&joints->linkage, population_key(population, row));
        const BodyRow *body = world_row(joints->world, row);
        if (member != THE_WORLD)
            joints->bodies[member] = (Whereabouts){true,
                                                   population->team->rank,
                                                   (double)row,
                                                   vector_from_reals(body->position),
                                                   vector_from_reals(body->velocity),
                                                   vector_from_reals(body->spin),
                                                   quaternion_of_reals(body->orientation)};
    }
    team_sum(population->team, (double *)joints->bodies,
             team_count(joints->linkage.member_count * DOUBLES_IN(Whereabouts)));
    joints->bodies[THE_WORLD].is_there = true;
}

// The whole periods in an offset.
static Vector periods_in(const Joints *joints, Vector offset) {
    const double *periods = joints->world->population.store.rows.period;
    for (int axis = 0; axis < 3; axis++)
        offset.at[axis] = periods[axis] > 0 ? periods[axis] * rint(offset.at[axis] / periods[axis]) : 0;
    return offset;
}

Vector joints_shortest(const Joints *joints, Vector offset) {
    return vector_subtract(offset, periods_in(joints, offset));
}

Posture joints_posture(const Joints *joints, int member) {
    if (member == THE_WORLD)
        return (Posture){.turn = NO_TURN};
    const Quaternion principal = world_body(joints->world, joints->linkage.members[member].set)->convex.principal;
    return (Posture){joints->bodies[member].centre, quaternion_multiply(joints->bodies[member].orientation, principal)};
}

void joints_postures(const Joints *joints, const Joint *joint, Posture postures[2]) {
    Vector excess = vector_scale(-1, joint->state->apart);
    for (int side = 0; side < 2; side++) {
        const Posture posture = postures[side] = joints_posture(joints, joint->tie->members[side]);
        excess = vector_step(excess, side ? -1 : 1,
                             vector_add(posture.centre, quaternion_turn(posture.turn, joint->mounting->arms[side])));
    }
    postures[1].centre = vector_add(postures[1].centre, periods_in(joints, excess));
}

// -1 once one of its bodies has left.
static int solver_of(const Joints *joints, const Tie *tie) {
    const int first = tie->members[0], second = tie->members[1];
    if (!joints->bodies[first].is_there || !joints->bodies[second].is_there)
        return -1;
    const bool is_first = second == THE_WORLD || (first != THE_WORLD && joints->linkage.members[first].key <
                                                                            joints->linkage.members[second].key);
    return (int)joints->bodies[is_first ? first : second].rank;
}

static int32_t append_ghost(const Joints *joints, Sharing *sharing, int member) {
    Store *store = &joints->world->population.store;
    const Whereabouts *body = &joints->bodies[member];
    const int64_t row = store->rows.count + store->rows.ghost_count;
    columns_reserve(&store->rows, row + 1);
    store->rows.ghost_count++;
    for (size_t i = 0; i < store->rows.strip_count; i++)
        memset(strip_row(store->rows.strips[i], row), 0, store->rows.strips[i]->width);
    BodyRow *copy = world_row(joints->world, row);
    copy->set = (real)joints->linkage.members[member].set;
    copy->orientation[0] = (real)body->orientation.w;
    for (int axis = 0; axis < 3; axis++) {
        copy->position[axis] = (real)body->centre.at[axis];
        copy->orientation[axis + 1] = (real)body->orientation.axis.at[axis];
        copy->velocity[axis] = (real)body->velocity.at[axis];
        copy->spin[axis] = (real)body->spin.at[axis];
    }
    column_integers(store->id)[row] = joints->linkage.members[member].id;
    sharing_label_ghost(sharing, (int32_t)row, (int)body->rank, (int32_t)body->row);
    return (int32_t)row;
}

static void activate(Joints *joints, Sharing *sharing, const Joint *joint) {
    Active *active = &joints->actives[joints->active_count++];
    active->joint = joint;
    Posture postures[2];
    joints_postures(joints, joint, postures);
    for (int side = 0; side < 2; side++) {
        const int member = joint->tie->members[side];
        const Whereabouts *body = &joints->bodies[member];
        active->centres[side] = postures[side].centre;
        active->rows[side] = member == THE_WORLD ? -1
                             : (int)body->rank == joints->world->population.team->rank
                                 ? (int32_t)body->row
                                 : append_ghost(joints, sharing, member);
    }
}

void joints_gather(Joints *joints, Sharing *sharing, Step pass) {
    if (!joints->count)
        return;
    joints->pass = pass;
    joints_locate(joints);
    for (int i = 0; i < joints->chain_count; i++)
        chain_plan(joints, &joints->chains[i], pass);
    joints->active_count = 0;
    for (const Joint *joint = joints->items; joint < joints->items + joints->count; joint++)
        if (solver_of(joints, joint->tie) == joints->world->population.team->rank)
            activate(joints, sharing, joint);
}

void joints_claim(Joints *joints, Sharing *sharing) {
    for (Active *active = joints->actives; active < joints->actives + joints->active_count; active++)
        for (int side = 0; side < 2; side++)
            if (active->rows[side] >= 0)
                active->slots[side] = sharing_use(sharing, active->rows[side]);
}

static void record(const Joints *joints, const Active *active, const Slots *slots) {
    const Joint *joint = active->joint;
    const double rate = 1 / joints->substep.dt, coordinate = active->geometry.coordinate;
    *joint->state = (JointState){vector_scale(rate, active->impulses.linear),
                                 vector_scale(rate, active->impulses.couple),
                                 .apart = active->geometry.apart,
                                 .coordinate = coordinate,
                                 .shown = coordinate * joint_unit(joint->settings),
                                 .motor = active->motor};
    for (int i = 0; i < EFFORT_COUNT; i++)
        joint->state->efforts[i] = rate * active->impulses.efforts[i];
    for (const Chain *chain = joints->chains; chain < joints->chains + joints->chain_count; chain++)
        if (joint == &joints->items[chain->limb->last_tie]) {
            const Posture tip = active_posture(active, slots, joint->tie->members[1] == chain->limb->tip);
            *chain->distance = chain_distance(joints, chain, tip, joints->pass.end);
        }
}

// A joint that has lost a body carries no load, and keeps its last coordinate.
void joints_commit(Joints *joints, const Slots *slots) {
    if (!joints->count)
        return;
    Team *team = joints->world->population.team;
    for (const Joint *joint = joints->items; joint < joints->items + joints->count; joint++)
        *joint->state = solver_of(joints, joint->tie) < 0 && team->rank == 0
                            ? (JointState){.coordinate = joint->state->coordinate, .shown = joint->state->shown}
                            : (JointState){0};
    for (const Chain *chain = joints->chains; chain < joints->chains + joints->chain_count; chain++)
        if (solver_of(joints, &joints->linkage.ties[chain->limb->last_tie]) >= 0 || team->rank > 0)
            *chain->distance = 0;
    for (const Active *active = joints->actives; active < joints->actives + joints->active_count; active++)
        record(joints, active, slots);
    team_sum(team, (double *)joints->states, team_count(state_length(joints)));
}
