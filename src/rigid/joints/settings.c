#include "rigid/joints/settings.h"

#include "core/text.h"
#include "scene/shapes/kind.h"

static const char *type_name(int index) {
    return (const char *[]){"ball", "hinge", "slider", "fixed", "distance", NULL}[index];
}

static const char *monitoring_name(int index) {
    return (const char *[]){"auto", "true", "false", NULL}[index];
}

static const Option MOTOR_KEYFRAME_OPTIONS[] = {
    {"time", OPTION_NUMBER, offsetof(Cue, time), .required = true, .unit = "time",
     .help = "Later than that of the keyframe before."},
    {"angle", OPTION_NUMBER, offsetof(Cue, angle), .unit = "degrees", .help = "That of a hinge."},
    {"position", OPTION_NUMBER, offsetof(Cue, position), .unit = "length",
     .help = "That of a slider, or the length of a distance joint."},
    {0},
};

static const char *unless_it_is_the_first_order(const void *section, const Option *option) {
    (void)option;
    return motor_has_orders(section) ? "give only one of speed, angle, position and keyframes" : NULL;
}

static const Option MOTOR_OPTIONS[] = {
    {"speed", OPTION_FORMULA, offsetof(MotorSettings, speed), .variables = USES_TIME,
     .unit = "radians/time or length/time", .help = "The rate at which it turns or extends, in t."},
    {"angle", OPTION_FORMULA, offsetof(MotorSettings, angle), .variables = USES_TIME, .unit = "degrees",
     .conflict = unless_it_is_the_first_order, .help = "The angle of a hinge, in t."},
    {"position", OPTION_FORMULA, offsetof(MotorSettings, position), .variables = USES_TIME, .unit = "length",
     .conflict = unless_it_is_the_first_order,
     .help = "The position of a slider, or the length of a distance joint, in t."},
    {"keyframes", OPTION_LIST, offsetof(MotorSettings, keyframes), .table = MOTOR_KEYFRAME_OPTIONS,
     .item_size = sizeof(Cue), .conflict = unless_it_is_the_first_order,
     .help = "Angles or positions at given times, joined by a spline that starts and ends at rest."},
    {"max_torque", OPTION_NUMBER, offsetof(MotorSettings, max_torque), .range = ABOVE(0), .unit = "force*length",
     .help = "The most that a hinge's motor gives; unbounded if absent."},
    {"max_force", OPTION_NUMBER, offsetof(MotorSettings, max_force), .range = ABOVE(0), .unit = "force",
     .help = "The same for a slider or a distance joint."},
    {"max_speed", OPTION_NUMBER, offsetof(MotorSettings, max_speed), .range = ABOVE(0),
     .unit = "radians/time or length/time",
     .help = "The fastest that it drives; if absent, that of its chain, if any."},
    {0},
};

#define LIMIT(member) (offsetof(JointSettings, limits.member) - offsetof(JointSettings, limits))

static const Option LIMIT_OPTIONS[] = {
    {"min", OPTION_NUMBER, LIMIT(min), .unit = "degrees or length", .help = "None if absent."},
    {"max", OPTION_NUMBER, LIMIT(max), .unit = "degrees or length", .help = "None if absent."},
    {0},
};

static const char *unless_its_type_has_it(const void *section, const Option *option) {
    const int type = ((const JointSettings *)section)->type;
    switch (option->offset) {
    case offsetof(JointSettings, anchor):
        return type == JOINT_DISTANCE ? "a distance joint has two `anchors`, one on each body" : NULL;
    case offsetof(JointSettings, anchors):
        return type != JOINT_DISTANCE ? "only a distance joint has two; give one `anchor`" : NULL;
    case offsetof(JointSettings, axis):
        return type == JOINT_FIXED || type == JOINT_DISTANCE ? "only a hinge, a slider or a ball's cone has one" : NULL;
    case offsetof(JointSettings, cone):
        return type != JOINT_BALL ? "only a ball joint has one; others have `limits`" : NULL;
    case offsetof(JointSettings, limits):
        if (type == JOINT_BALL)
            return "the limit of a ball joint is its `cone`";
    }
    return type == JOINT_BALL || type == JOINT_FIXED ? "applies only to a hinge, a slider or a distance joint" : NULL;
}

static const char *if_it_pivots(const void *section) {
    const int type = ((const JointSettings *)section)->type;
    return type == JOINT_BALL || type == JOINT_HINGE ? "it is the point that the joint turns about" : NULL;
}

static const char *if_it_holds_the_world(const void *section) {
    return named_has(&((const JointSettings *)section)->between, WORLD_NAME) ? "the world has no centre to stand in"
                                                                             : NULL;
}

static const char *unless_it_joins_two_bodies(const void *section, const Option *option) {
    (void)option;
    return if_it_holds_the_world(section) ? "applies only between two bodies; walls and obstacles are always met"
                                          : NULL;
}

const Option JOINT_OPTIONS[] = {
    {"type", OPTION_CHOICE, offsetof(JointSettings, type), .required = true, .choice = type_name,
     .help = "What it leaves free: every turn, one turn, one shift, nothing, or all but the distance."},
    {"between", OPTION_NAMES, offsetof(JointSettings, between), .required = true,
     .help = "Two of: a set of one body, a set and an id as in boxes.2, and world. Motion and loads are those of the "
             "first."},
    {"anchor", OPTION_VECTOR, offsetof(JointSettings, anchor), .unit = "length", .conflict = unless_its_type_has_it,
     .demand = if_it_pivots,
     .help = "Where the joint is at the start. For a slider or a fixed joint, the first body's centre if absent."},
    {"anchors", OPTION_POINTS, offsetof(JointSettings, anchors), .unit = "length", .conflict = unless_its_type_has_it,
     .demand = if_it_holds_the_world,
     .help = "The two ends of a distance joint at the start; the bodies' centres if absent."},
    {"axis", OPTION_VECTOR, offsetof(JointSettings, axis), .conflict = unless_its_type_has_it,
     .help = "The direction of a slider, and in 3D that of a hinge or of a ball's cone, at the start."},
    {"cone", OPTION_NUMBER, offsetof(JointSettings, cone), .range = BETWEEN(0, 180), .unit = "degrees",
     .conflict = unless_its_type_has_it, .help = "How far a ball joint lets its axis tilt."},
    {"limits", OPTION_SECTION, offsetof(JointSettings, limits), .optional = true, .table = LIMIT_OPTIONS,
     .conflict = unless_its_type_has_it,
     .help = "The range of a hinge's angle or a slider's position, which start at 0, or of a distance joint's length. "
             "With only `max` that is a rope."},
    {"motor", OPTION_SECTION, offsetof(JointSettings, motor), .optional = true, .table = MOTOR_OPTIONS,
     .conflict = unless_its_type_has_it, .help = "Drives a hinge, a slider or a distance joint."},
    {"collide", OPTION_BOOLEAN, offsetof(JointSettings, collide), "false", .conflict = unless_it_joins_two_bodies,
     .help = "Whether its two bodies collide with each other."},
    {"monitored", OPTION_CHOICE, offsetof(JointSettings, monitored), "auto", .choice = monitoring_name,
     .help = "Whether the history has its loads and motion. With auto it does in a case of up to 32 joints."},
    {0},
};

static const Option CHAIN_KEYFRAME_OPTIONS[] = {
    {"time", OPTION_NUMBER, offsetof(Cue, time), .required = true, .unit = "time",
     .help = "Later than that of the keyframe before."},
    {"position", OPTION_VECTOR, offsetof(Cue, point), .required = true, .unit = "length",
     .help = "That of the target."},
    {0},
};

static const char *unless_it_has_no_target(const void *section, const Option *option) {
    (void)option;
    return ((const ChainSettings *)section)->target[0] ? "give a target or keyframes, not both" : NULL;
}

const Option CHAIN_OPTIONS[] = {
    {"body", OPTION_NAME, offsetof(ChainSettings, body), .required = true,
     .help = "The body at its free end, named as in a joint's `between`."},
    {"tip", OPTION_VECTOR, offsetof(ChainSettings, tip), .unit = "length",
     .help = "Where the point of that body that follows the target is at the start; its centre if absent."},
    {"target", OPTION_FORMULAS, offsetof(ChainSettings, target), .variables = USES_TIME, .unit = "length",
     .help = "Where the tip is to be, in t."},
    {"keyframes", OPTION_LIST, offsetof(ChainSettings, keyframes), .table = CHAIN_KEYFRAME_OPTIONS,
     .item_size = sizeof(Cue), .conflict = unless_it_has_no_target,
     .help = "In place of `target`: positions at given times, joined by a spline that starts and ends at rest."},
    {"max_speed", OPTION_NUMBER, offsetof(ChainSettings, max_speed), .required = true, .range = ABOVE(0),
     .unit = "radians/time or length/time", .help = "The fastest that it drives a joint whose motor does not say."},
    {0},
};

static bool refuse(bool is_wrong, const char *section, const char *key, const char *reason, Error *error) {
    return !is_wrong || error_at_key(error, text_format("%s.%s", section, key).text, "%s", reason);
}

static bool check_times(const List *keyframes, const char *key, Error *error) {
    const Cue *frames = keyframes->items;
    for (int i = 1; i < keyframes->count; i++)
        if (frames[i].time <= frames[i - 1].time)
            return error_at_key(error, text_format("%s.keyframes[%d].time", key, i).text,
                                "must be later than the %.15g before it", frames[i - 1].time);
    return true;
}

// A hinge's goals are angles, and those of the others are positions.
static bool check_kind_of_goal(bool turns, bool has_angle, bool has_position, const char *key, Error *error) {
    return refuse(turns && has_position, key, "position", "a hinge has an `angle`", error) &&
           refuse(!turns && has_angle, key, "angle", "only a hinge has one; give a `position`", error);
}

static bool finish_motor(MotorSettings *motor, bool turns, const char *key, Error *error) {
    for (int i = 0; i < motor->keyframes.count; i++) {
        const Cue *frame = (const Cue *)motor->keyframes.items + i;
        const Text own = text_format("%s.keyframes[%d]", key, i);
        if (!check_kind_of_goal(turns, !isnan(frame->angle), !isnan(frame->position), own.text, error) ||
            !refuse(isnan(turns ? frame->angle : frame->position), own.text, turns ? "angle" : "position",
                    "this key is missing", error))
            return false;
    }
    motor->max_effort = fmin(turns ? motor->max_torque : motor->max_force, INFINITY);
    motor->max_speed = fmin(motor->max_speed, INFINITY);
    return check_times(&motor->keyframes, key, error) &&
           check_kind_of_goal(turns, motor->angle, motor->position, key, error) &&
           refuse(turns && !isnan(motor->max_force), key, "max_force", "a hinge has a `max_torque`", error) &&
           refuse(!turns && !isnan(motor->max_torque), key, "max_torque", "only a hinge has one; give a `max_force`",
                  error);
}

static bool finish_limits(JointSettings *joint, const char *key, Error *error) {
    double *min = &joint->limits.min, *max = &joint->limits.max;
    if (!joint->limits.enabled)
        *min = *max = NAN;
    if (!refuse(joint->limits.enabled && isnan(*min) && isnan(*max), key, "limits", "needs a min or a max", error) ||
        !refuse(*min > *max, key, "limits.max", text_format("must be at least min, which is %g", *min).text, error) ||
        !refuse(joint->type == JOINT_DISTANCE && *min < 0, key, "limits.min", "a length cannot be negative", error) ||
        !refuse(joint->type == JOINT_DISTANCE && *max <= 0, key, "limits.max", "must be above 0", error))
        return false;
    if (!isnan(joint->cone)) {
        joint->limits.enabled = true;
        *max = joint->cone;
        *min = joint->type == JOINT_HINGE ? -joint->cone : NAN;
    }
    *min = fmax(*min / joint_unit(joint), -INFINITY);
    *max = fmin(*max / joint_unit(joint), INFINITY);
    return true;
}

static bool finish_axis(JointSettings *joint, const char *key, int dim, Error *error) {
    const bool is_needed =
        joint->type == JOINT_SLIDER || (dim == 3 && (joint->type == JOINT_HINGE || !isnan(joint->cone)));
    const bool is_given = !isnan(joint->axis.at[0]);
    if (!is_given)
        joint->axis = vector_along(2, 1);
    return refuse(is_needed && !is_given, key, "axis", "this key is missing; the joint needs a direction", error) &&
           refuse(!is_needed && is_given, key, "axis",
                  dim == 2 ? "a 2D case turns only about z; leave this out" : "a ball joint has one only with a `cone`",
                  error) &&
           direction_prepare(&joint->axis, key, "axis", error);
}

bool joint_finish(void *section, const char *key, int dim, Error *error) {
    JointSettings *joint = section;
    if (joint->type == JOINT_BALL && dim == 2)
        joint->type = JOINT_HINGE;
    if (!joint->motor.enabled)
        joint->motor.max_torque = joint->motor.max_force = joint->motor.max_speed = NAN;
    return refuse(joint->between.count != 2, key, "between", "expected two names, as in [arm, world]", error) &&
           refuse(joint->anchors.count && joint->anchors.count != 2, key, "anchors",
                  "expected two points, one for each name in `between`", error) &&
           finish_axis(joint, key, dim, error) && finish_limits(joint, key, error) &&
           finish_motor(&joint->motor, joint->type == JOINT_HINGE, text_format("%s.motor", key).text, error);
}

bool chain_finish(void *section, const char *key, int dim, Error *error) {
    (void)dim;
    const ChainSettings *chain = section;
    return refuse(!chain->target[0] && !chain->keyframes.count, key, "target",
                  "this key is missing; a chain needs a target or keyframes", error) &&
           check_times(&chain->keyframes, key, error);
}
