// The parts of the joints' model. Private to this folder, and local unless marked.
#pragma once

#include "rigid/joints/joints.h"
#include "rigid/joints/linkage.h"
#include "scene/spline.h"
#include "scene/variation.h"

// A jointed body at the start of a pass. These are all doubles, so that one sum over the ranks tells them all.
typedef struct {
    double is_there, rank, row;
    Vector centre, velocity, spin;
    Quaternion orientation; // as in its row
} Whereabouts;

// How a joint is fixed in its bodies, by their principal axes. It never changes, and checkpoints hold it.
typedef struct {
    Vector arms[2];      // from each centre to the anchor
    Quaternion turns[2]; // undo each body's orientation at the start
    double length;       // at the start, of a distance joint
    double braking;      // an acceleration that its motor can surely give
} Mounting;

// What acts along a joint's coordinate.
enum { BY_MOTOR, BY_MIN, BY_MAX, EFFORT_COUNT };

typedef struct {
    double goal;     // where it is asked to be
    double setpoint; // where it holds the joint, which lags if it lacks speed or strength
    double speed;    // at which that came there
} Motor;

// At the end of a pass. Checkpoints hold it.
typedef struct {
    Vector force, torque; // on the first body, the latter about its anchor
    double efforts[EFFORT_COUNT];
    Vector apart;      // from the second anchor to the first, which tells their periodic images
    double coordinate; // an angle with its whole turns, a position or a length
    double shown;      // the same in the user's unit
    Motor motor;
} JointState;

// A value in time, from a formula or from keyframes.
typedef struct {
    Expression *formula;
    Spline spline;
    Variation variation;
} Timeline;

typedef struct {
    const JointSettings *settings;
    Mounting *mounting;
    JointState *state;
    const Tie *tie;
    const Convex *convexes[2]; // NULL for the world
    Vector basis[3];           // at the start; the last is the axis
    double thickness, lever;   // of the thinner body, and the length that makes an angle comparable with it
    bool has_motor;            // of its own, or from a chain
    double max_speed;
    Timeline timeline;
    double next_goal; // that its chain has for the end of this pass
} Joint;

// Checkpoints hold it.
typedef struct {
    Vector start, arm; // where the tip is at the start, and in its body
} Tip;

typedef struct {
    const ChainSettings *settings;
    const Limb *limb;
    Tip *tip;
    double *distance; // from the tip to the target
    Timeline target[3];
    struct Lever *levers;
} Chain;

// A row of the Jacobian, or an impulse. The second body has the opposite of `linear` and of its own `angular`.
typedef struct {
    Vector linear, angular[2];
} Screw;

typedef struct {
    Vector velocity, spin;
} Velocities;

// A body's centre and principal axes.
typedef struct {
    Vector centre;
    Quaternion turn;
} Posture;

enum { MOST_ROWS = 6 };

// A joint's rows where its bodies are. Those that it holds at zero come first, and then that of its coordinate.
typedef struct {
    int held;
    Screw rows[MOST_ROWS];
    bool is_angular[MOST_ROWS];
    double gaps[MOST_ROWS]; // and the coordinate
    Quaternion turns[2];    // of the principal axes
    Vector arms[2], apart;
    double coordinate;
} Geometry;

// The inverses of a body's mass and inertia.
typedef struct {
    double linear;
    Vector angular[3];
} Mobility;

// All that a joint has applied in a substep.
typedef struct {
    Vector linear, couple; // on the first body, the latter about its anchor
    Velocities changes[2]; // that they have made
    double efforts[EFFORT_COUNT];
} Impulses;

// A joint that this rank solves in this pass.
typedef struct {
    const Joint *joint;
    int32_t rows[2], slots[2]; // the former -1 for the world
    Vector centres[2];         // at the start of the pass, as the images that belong together
    Geometry geometry;
    Mobility mobilities[2];
    bool is_stale; // the bodies have moved since those were found
    int count;     // of the rows in use
    // J M^-1 J^T = L D L^T, with D on the diagonal, and L^-1 of the gaps.
    double factors[MOST_ROWS][MOST_ROWS], inverse_pivots[MOST_ROWS], gaps[MOST_ROWS];
    double bends[MOST_ROWS];  // the accelerations that the rows have as the bodies coast
    Velocities velocities[2]; // as the last rigid sweep left them
    Impulses impulses, set_aside;
    Motor motor; // at the end of the substep
    double residual;
} Active;

struct Joints {
    World *world;
    Linkage linkage;
    int count, chain_count, active_count;
    Joint *items;
    Chain *chains;
    Active *actives;
    Whereabouts *bodies; // one for each member
    Mounting *mountings;
    JointState *states; // and after them the chains' distances
    Tip *tips;
    double horizon; // over which timelines are surveyed
    Step pass;
    Substep substep; // the latest
};

// A distance joint that nothing lets change.
static inline bool joint_is_rod(const JointSettings *joint) {
    return joint->type == JOINT_DISTANCE && !joint->limits.enabled && !joint->motor.enabled;
}

// A point of the case, as the rows count it.
static inline Vector joints_place(const Joints *joints, Vector point) {
    return vector_subtract(point, vector_from(joints->world->population.store.rows.origin));
}

// joints.c. The first is collective, and renews `bodies`.
void joints_locate(Joints *joints);
// The shortest of an offset's periodic images.
Vector joints_shortest(const Joints *joints, Vector offset);
// Of a member at the start of the pass.
Posture joints_posture(const Joints *joints, int member);
// The same for a joint's two, moved through periodic faces to lie as they did when their anchors were last `apart`.
void joints_postures(const Joints *joints, const Joint *joint, Posture postures[2]);

// geometry.c. The first takes the whole turns from the coordinate that `geometry` has.
void geometry_measure(Geometry *geometry, const Joint *joint, const Posture postures[2], int dim);
void geometry_find_bends(const Geometry *geometry, const Joint *joint, const Velocities velocities[2], int count,
                         double dt, double bends[]);

// solve.c
Posture active_posture(const Active *active, const Slots *slots, int side);

// motors.c. The first is for a timeline that has its formula or its knots, or neither.
void timeline_finish(Timeline *timeline, double horizon);
// A value that is not finite is a failure, and gives 0.
double timeline_at(const Timeline *timeline, double time, Error *error);
void motor_create(const Joints *joints, Joint *joint);
Motor motor_advance(const Joints *joints, const Joint *joint, Motor motor, double start, double dt, Error *error);

// chains.c
void chain_create(const Joints *joints, Chain *chain);
void chain_destroy(Chain *chain);
// Gives its joints their next goals.
void chain_plan(Joints *joints, const Chain *chain, Step pass);
// From the tip to the target, with its body there.
double chain_distance(const Joints *joints, const Chain *chain, Posture body, double time);
