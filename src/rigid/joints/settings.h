// The keys of `rigid.joints` and `rigid.chains`. Once they are read, angles are in radians unless marked.
#pragma once

#include "core/option.h"
#include "scene/vector.h"

#define JOINTS_KEY "rigid.joints"
#define CHAINS_KEY "rigid.chains"
#define WORLD_NAME "world"

typedef enum { JOINT_BALL, JOINT_HINGE, JOINT_SLIDER, JOINT_FIXED, JOINT_DISTANCE } JointType;
typedef enum { MONITORED_AUTO, MONITORED_TRUE, MONITORED_FALSE } Monitoring;

// A motor has one of the first two values, and a chain the last.
typedef struct {
    double time, angle, position; // the angle in degrees
    Vector point;
} Cue;

typedef struct {
    bool enabled;
    Expression *speed, *angle, *position; // the angle in degrees
    List keyframes;                       // of Cue
    double max_torque, max_force;
    double max_effort, max_speed; // the former is whichever of those two applies; infinite if there is none
} MotorSettings;

typedef struct {
    int type; // a ball in 2D becomes a hinge, which it is
    Named between;
    Vector anchor, axis;
    Points anchors;
    double cone;
    struct {
        bool enabled;
        double min, max; // infinite where there is none
    } limits;
    MotorSettings motor;
    bool collide;
    int monitored;
} JointSettings;

typedef struct {
    const char *body;
    Vector tip;
    Expression *target[3];
    List keyframes; // of Cue
    double max_speed;
} ChainSettings;

// Their rows among the keys of RigidSettings.
// clang-format off
#define JOINTS_OPTION                                                                                                  \
    {"joints", OPTION_NAMED, offsetof(RigidSettings, joints), .table = JOINT_OPTIONS,                                  \
     .item_size = sizeof(JointSettings), .finish = joint_finish,                                                       \
     .help = "Named joints, each between two bodies or a body and the world."}
#define CHAINS_OPTION                                                                                                  \
    {"chains", OPTION_NAMED, offsetof(RigidSettings, chains), .table = CHAIN_OPTIONS,                                  \
     .item_size = sizeof(ChainSettings), .finish = chain_finish,                                                       \
     .help = "Named chains. Each drives the joints between a body and the world, so that its tip follows a target."}
// clang-format on
extern const Option JOINT_OPTIONS[], CHAIN_OPTIONS[];
bool joint_finish(void *section, const char *key, int dim, Error *error);
bool chain_finish(void *section, const char *key, int dim, Error *error);

// Whether it says where the joint is to be, and whether it says anything of its own.
static inline bool motor_has_goal(const MotorSettings *motor) {
    return motor->angle || motor->position || motor->keyframes.count;
}

static inline bool motor_has_orders(const MotorSettings *motor) {
    return motor->speed || motor_has_goal(motor);
}

// A joint's coordinate as users give and see it, over that in the code.
static inline double joint_unit(const JointSettings *joint) {
    return joint->type == JOINT_HINGE || joint->type == JOINT_BALL ? 180 / M_PI : 1;
}
