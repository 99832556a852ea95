#include "scene/movement.h"

#include "core/text.h"
#include "scene/shapes/kind.h"

#include <float.h>
#include <stdlib.h>

enum { MAX_DOUBLINGS = 64 };

typedef struct {
    double time;
    double values[CHANNEL_COUNT]; // NaN first if it has no position, and last if it has no angle
} Keyframe;

static const Option KEYFRAME_OPTIONS[] = {
    {"time", OPTION_NUMBER, offsetof(Keyframe, time), .required = true, .unit = "time",
     .help = "Later than that of the keyframe before."},
    {"position", OPTION_VECTOR, offsetof(Keyframe, values), .unit = "length", .help = "The offset at that time."},
    {"angle", OPTION_NUMBER, offsetof(Keyframe, values[CHANNEL_ANGLE]), .unit = "degrees",
     .help = "The turn at that time."},
    {0},
};

#define ROTATION(member) (offsetof(Movement, rotation.member) - offsetof(Movement, rotation))

static const Option ROTATION_OPTIONS[] = {
    {"center", OPTION_VECTOR, ROTATION(centre), .unit = "length",
     .help = "The point of the shape that it turns about; its middle if absent. Torques are taken about it."},
    {"axis", OPTION_VECTOR, ROTATION(axis), .help = "In 3D, the direction that it turns about; z if absent."},
    {"angle", OPTION_FORMULA, ROTATION(angle), .unit = "degrees",
     .help = "The turn, in t: anticlockwise with the axis towards you."},
    {0},
};

const Option MOVEMENT_OPTIONS[] = {
    {"position", OPTION_FORMULAS, offsetof(Movement, formulas), .unit = "length",
     .help = "The offset from where the shape is given, in t."},
    {"rotation", OPTION_SECTION, offsetof(Movement, rotation), .optional = true, .table = ROTATION_OPTIONS,
     .shorthand = "angle", .help = "A turn about a line that moves with the body."},
    {"keyframes", OPTION_LIST, offsetof(Movement, keyframes), .table = KEYFRAME_OPTIONS, .item_size = sizeof(Keyframe),
     .help = "Positions or angles at given times, joined by splines that start and end at rest."},
    {0},
};

static bool add_keyframe(Movement *movement, int index, const char *key, Error *error) {
    const Keyframe *frame = (const Keyframe *)movement->keyframes.items + index;
    if (index > 0 && frame->time <= frame[-1].time)
        return error_at_key(error, text_format("%s.time", key).text, "must be later than the %.15g before it",
                            frame[-1].time);
    if (isnan(frame->values[0]) && isnan(frame->values[CHANNEL_ANGLE]))
        return error_at_key(error, key, "a keyframe needs a position or an angle");
    for (int channel = 0; channel < CHANNEL_COUNT; channel++) {
        const bool is_angle = channel == CHANNEL_ANGLE;
        if (isnan(frame->values[is_angle ? channel : 0]))
            continue;
        if (movement->formulas[channel])
            return error_at_key(error, text_format("%s.%s", key, is_angle ? "angle" : "position").text,
                                "is given by %s already", expression_key(movement->formulas[channel]));
        spline_add(&movement->splines[channel], frame->time, frame->values[channel]);
    }
    return true;
}

static bool has_channel(const Movement *movement, int channel) {
    return movement->formulas[channel] || movement->splines[channel].count;
}

static bool finish_rotation(Movement *movement, const char *key, int dim, Error *error) {
    if (!movement->rotation.enabled)
        movement->rotation.centre.at[0] = movement->rotation.axis.at[0] = NAN;
    else if (!has_channel(movement, CHANNEL_ANGLE))
        return error_at_key(error, key, "needs an angle, of its own or in keyframes");
    if (isnan(movement->rotation.axis.at[0]))
        movement->rotation.axis = vector_along(2, 1);
    else if (dim == 2)
        return error_at_key(error, text_format("%s.axis", key).text, "a 2D case turns only about z; leave this out");
    return direction_prepare(&movement->rotation.axis, key, "axis", error);
}

bool movement_finish(void *section, const char *key, int dim, Error *error) {
    Movement *movement = section;
    movement->formulas[CHANNEL_ANGLE] = movement->rotation.angle;
    for (int i = 0; i < movement->keyframes.count; i++)
        if (!add_keyframe(movement, i, text_format("%s.keyframes[%d]", key, i).text, error))
            return false;
    for (int channel = 0; channel < CHANNEL_COUNT; channel++) {
        const Expression *formula = movement->formulas[channel];
        if (formula && expression_variables(formula) & USES_SPACE)
            return error_at_key(error, expression_key(formula),
                                "a body moves as one, so this may use t but not x, y or z");
        if (movement->splines[channel].count)
            spline_join(&movement->splines[channel]);
    }
    if (!finish_rotation(movement, text_format("%s.rotation", key).text, dim, error))
        return false;
    return has_channel(movement, 0) || has_channel(movement, CHANNEL_ANGLE) ||
           error_at_key(error, key, "needs a position, a rotation or keyframes");
}

void movement_destroy(Movement *movement) {
    for (int channel = 0; movement && channel < CHANNEL_COUNT; channel++)
        free(movement->splines[channel].knots);
}

bool movement_varies(const Movement *movement, int channel) {
    const Spline *spline = &movement->splines[channel];
    for (size_t i = 1; i < spline->count; i++)
        if (spline->knots[i].value != spline->knots[0].value)
            return true;
    return movement->formulas[channel] && expression_variables(movement->formulas[channel]);
}

static double unit_of(int channel) {
    return channel == CHANNEL_ANGLE ? M_PI / 180 : 1;
}

static double formula_at(Expression *formula, double time) {
    return expression_evaluate(formula, (double[3]){0}, time);
}

// To second order, and from the past where there is one: at the corner of a table, the step that ends there has its
// own velocity. Nothing before time zero is looked at.
static double difference(Expression *formula, double time, double value, double step) {
    const double near = (time + (2 * step <= time ? -step : step)) - time;
    return (4 * (formula_at(formula, time + near) - value) - (formula_at(formula, time + 2 * near) - value)) /
           (2 * near);
}

// No time scale is known, so the step doubles for as long as the result changes by round-off alone. That ends where
// the two errors meet, near 1e-10, or short of a corner.
static double differentiate(Expression *formula, double time, double size) {
    const double value = formula_at(formula, time);
    double step = fmax(1e-8 * time, 1e-15), rate = difference(formula, time, value, step);
    for (int i = 0; i < MAX_DOUBLINGS; i++) {
        const double noise = 8 * DBL_EPSILON * (size + fabs(value) + fabs(rate * time)) / step;
        const double next = difference(formula, time, value, 2 * step);
        if (!(fabs(next - rate) <= noise) || noise < 1e-12 * fabs(rate))
            break;
        rate = next;
        step *= 2;
    }
    return rate;
}

double movement_rate(const Movement *movement, int channel, double time, double size) {
    const double unit = unit_of(channel);
    if (movement->splines[channel].count)
        return unit * spline_at(&movement->splines[channel], time).rate;
    return movement_varies(movement, channel) ? unit * differentiate(movement->formulas[channel], time, size / unit)
                                              : 0;
}

static double movement_value(const Movement *movement, int channel, double time) {
    if (movement->splines[channel].count)
        return unit_of(channel) * spline_at(&movement->splines[channel], time).value;
    return movement->formulas[channel] ? unit_of(channel) * formula_at(movement->formulas[channel], time) : 0;
}

bool movement_at(const Movement *movement, double time, double size, Kinematics *state, Error *error) {
    double values[CHANNEL_COUNT], rates[CHANNEL_COUNT];
    for (int channel = 0; channel < CHANNEL_COUNT; channel++) {
        values[channel] = movement_value(movement, channel, time);
        rates[channel] = movement_rate(movement, channel, time, channel == CHANNEL_ANGLE ? 1 : size);
        if (movement->formulas[channel] && !isfinite(values[channel] + rates[channel]))
            return error_at_key(error, expression_key(movement->formulas[channel]), "is not finite at t = %g", time);
    }
    const Vector centre = movement->rotation.centre, axis = movement->rotation.axis;
    *state = (Kinematics){.pose = {centre, centre, .is_turned = values[CHANNEL_ANGLE] != 0},
                          .spin = vector_scale(rates[CHANNEL_ANGLE], axis),
                          .angle = values[CHANNEL_ANGLE]};
    for (int own = 0; own < 3; own++) {
        state->pose.to.at[own] += values[own];
        state->pose.axes[own] = vector_turn(vector_along(own, 1), axis, values[CHANNEL_ANGLE]);
        state->velocity.at[own] = rates[own];
    }
    return true;
}
