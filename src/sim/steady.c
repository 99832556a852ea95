// A field's rate of change is its largest change in one step, over the step and over the field's scale. The scale is
// the spread from its lowest to its highest value, which a constant offset leaves alone and which shrinks with a
// decaying flow. Comparing across one step leaves no field to save in checkpoints.
#include "sim/steady.h"

#include "scene/movement.h"
#include "scene/obstacles.h"
#include "scene/space.h"
#include "scene/variation.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { CHECK_EVERY_STEPS = 10 };

// The scale is at least this share of the field's largest magnitude so far, so that a decay to nothing comes to an end.
static const double LEAST_SCALE = 1e-6;
// A change within this share of a field's magnitude is round-off.
static const double ROUND_OFF = 2 * REAL_EPSILON;
// A fluid that gravity holds at rest has only round-off for a velocity, which never settles. It counts as at rest if it
// would cross no more than this share of the domain in the time 1 / until_steady.
static const double CREEP = 1e-8;
// What drives the flow has settled once no more than this share of its variation is still to come, or until_steady's.
static const double MOST_TO_COME = 1e-3;
// Without an end, drives are followed to this multiple of the present time, or to 1 / until_steady if that is later.
static const double FORESIGHT = 1e3;

typedef struct Watched {
    const Field *field;
    real *before[3];
    double peak; // its largest magnitude at any check
} Watched;

static double tolerance(const Steadiness *steadiness) {
    return steadiness->source->settings.time.until_steady;
}

bool steadiness_create(Steadiness *steadiness, const Case *source, Team *team, const Model *model, State *saved,
                       Error *error) {
    *steadiness = (Steadiness){source, team, model, .rates = {INFINITY, INFINITY}};
    if (isnan(tolerance(steadiness)))
        return true;
    const State *state = model->state;
    state_add_number(saved, &steadiness->rates[0], NUMBER_SAVED, "steady.rate");
    state_add_number(saved, &steadiness->rates[1], NUMBER_SAVED, "steady.previous_rate");
    state_add_number(saved, &steadiness->fastest_rate, NUMBER_SAVED, "steady.fastest_rate");
    steadiness->fields = ALLOCATE(Watched, state->field_count);
    for (const Field *field = state->fields; field < state->fields + state->field_count; field++) {
        if (!(field->flags & FIELD_INHERITED))
            continue;
        const double bytes = field->components * (double)state->block->length * sizeof(real);
        if (!team_check_memory(team, "time.until_steady", bytes, error))
            return false;
        Watched *watched = &steadiness->fields[steadiness->field_count++];
        watched->field = field;
        for (int c = 0; c < field->components; c++)
            watched->before[c] = field->arrays[c] ? block_allocate(state->block, sizeof(real)) : NULL;
        state_add_number(saved, &watched->peak, NUMBER_SAVED, "steady.peak.%s", field->name);
    }
    return true;
}

void steadiness_destroy(Steadiness *steadiness) {
    for (int i = 0; i < steadiness->field_count; i++)
        for (int c = 0; c < 3; c++)
            block_free(steadiness->model->state->block, steadiness->fields[i].before[c], sizeof(real));
    free(steadiness->fields);
}

static bool is_checked(const Steadiness *steadiness, const Clock *clock) {
    return steadiness->field_count && clock->steps % CHECK_EVERY_STEPS == 0;
}

void steadiness_before_step(Steadiness *steadiness, const Clock *clock) {
    for (int i = 0; i < steadiness->field_count && is_checked(steadiness, clock); i++) {
        const Watched *watched = &steadiness->fields[i];
        for (int c = 0; c < 3; c++)
            if (watched->before[c])
                block_copy(steadiness->model->state->block, watched->field->arrays[c], watched->before[c],
                           sizeof(real));
    }
}

enum { CHANGE, HIGHEST, NEGATED_LOWEST, EXTREME_COUNT };

// Over the cells that are not wholly solid; `solid` may be NULL.
static void find_extremes(const Block *block, const real *now, const real *before, const real *solid,
                          double extremes[EXTREME_COUNT]) {
    real change = 0, highest = -INFINITY, lowest = INFINITY;
    for (Row row = row_first(block, block->box); row.valid; row_next(&row))
        for (ptrdiff_t i = row.index; i < row.index + row.length; i++) {
            if (solid && solid[i] >= 1)
                continue;
            const real step = (real)fabs((double)now[i] - before[i]);
            change = step > change ? step : change;
            highest = now[i] > highest ? now[i] : highest;
            lowest = now[i] < lowest ? now[i] : lowest;
        }
    extremes[CHANGE] = change;
    extremes[HIGHEST] = highest;
    extremes[NEGATED_LOWEST] = -lowest;
}

static double rate_of(const Steadiness *steadiness, Watched *watched, const real *solid, double dt) {
    const Block *block = steadiness->model->state->block;
    double extremes[3 * EXTREME_COUNT] = {0}, change = 0, spread = 0, magnitude = 0;
    for (ptrdiff_t c = 0; c < 3; c++)
        if (watched->before[c])
            find_extremes(block, watched->field->arrays[c], watched->before[c], solid, extremes + c * EXTREME_COUNT);
    team_max(steadiness->team, extremes, LENGTH(extremes));
    for (const double *one = extremes; one < extremes + LENGTH(extremes); one += EXTREME_COUNT) {
        change = fmax(change, one[CHANGE]);
        spread = fmax(spread, one[HIGHEST] + one[NEGATED_LOWEST]);
        magnitude = fmax(magnitude, fmax(one[HIGHEST], one[NEGATED_LOWEST]));
    }
    watched->peak = fmax(watched->peak, magnitude);
    const double *length = block->layout.lattice.length;
    const bool is_at_rest = watched->field->flags & FIELD_STAGGERED &&
                            magnitude < CREEP * tolerance(steadiness) * fmin(length[0], length[1]);
    if (is_at_rest || change <= ROUND_OFF * magnitude)
        return 0;
    return change / dt / fmax(spread, LEAST_SCALE * watched->peak);
}

bool steadiness_after_step(Steadiness *steadiness, Clock *clock, Error *error) {
    if (!is_checked(steadiness, clock))
        return true;
    const Model *model = steadiness->model;
    const Field *mask = state_find_field(model->state, FIELD_MASK);
    if (mask && mask->refresh && !mask->refresh(model->self, error))
        return false;
    double rate = 0;
    for (int i = 0; i < steadiness->field_count; i++)
        rate = fmax(rate, rate_of(steadiness, &steadiness->fields[i], mask ? mask->arrays[0] : NULL, clock->last.dt));
    steadiness->rates[1] = steadiness->rates[0];
    steadiness->rates[0] = rate;
    steadiness->fastest_rate = fmax(steadiness->fastest_rate, rate);
    steadiness_judge(steadiness, clock);
    return true;
}

// An initial velocity may be written in t too, and a motion counts through its velocity.
static bool is_a_drive(const Expression *expression) {
    const char *key = expression_key(expression);
    return expression_variables(expression) & USES_TIME && strcmp(key, "fluid.velocity") != 0 &&
           !strstr(key, ".motion.");
}

static double change_to_come(const Variation *variation, double time) {
    return variation_change(variation, time, variation->horizon - time);
}

static bool expressions_have_settled(const Case *source, double time, double horizon, double share) {
    const Bounds domain = domain_bounds(&source->settings.scene.domain);
    for (Expression *drive = NULL; (drive = scope_next_expression(source->scope, drive));) {
        if (!is_a_drive(drive))
            continue;
        const Variation variation = variation_create(drive, domain.low.at, domain.high.at, horizon);
        if (change_to_come(&variation, time) > share * change_to_come(&variation, 0))
            return false;
    }
    return true;
}

typedef struct {
    const Movement *motion;
    int channel;
    double size;
} Channel;

static double channel_rate(void *source, const double point[3], double time) {
    (void)point;
    const Channel *channel = source;
    return movement_rate(channel->motion, channel->channel, time, channel->size);
}

// An obstacle may spin in place at a constant rate, but one that sweeps through space must have stopped.
static bool channel_has_settled(Channel channel, bool sweeps, double time, double horizon) {
    const Variation variation = variation_of_rate((Signal){channel_rate, &channel}, horizon);
    const double rate = fabs(channel_rate(&channel, NULL, time));
    return change_to_come(&variation, time) + (sweeps ? rate : 0) <=
           MOST_TO_COME * (change_to_come(&variation, 0) + rate);
}

static bool motions_have_settled(const Scene *scene, double time, double horizon) {
    Obstacles *obstacles = obstacles_create(scene);
    bool settled = true;
    for (int i = 0; i < scene->obstacles.count; i++) {
        const Movement *motion = ((const Obstacle *)scene->obstacles.items)[i].motion;
        for (int c = 0; c < CHANNEL_COUNT && motion && settled; c++) {
            const Channel channel = {motion, c, c == CHANNEL_ANGLE ? 1 : domain_longest(&scene->domain)};
            settled = !movement_varies(motion, c) ||
                      channel_has_settled(channel, obstacles_sweeps(obstacles, i), time, horizon);
        }
    }
    obstacles_destroy(obstacles);
    return settled;
}

static bool drives_have_settled(const Steadiness *steadiness, double time) {
    const Settings *settings = &steadiness->source->settings;
    const double end = settings->time.end,
                 horizon = isnan(end) ? fmax(1 / tolerance(steadiness), FORESIGHT * time) : end;
    return motions_have_settled(&settings->scene, time, horizon) &&
           expressions_have_settled(steadiness->source, time, horizon, fmin(tolerance(steadiness), MOST_TO_COME));
}

// Two checks are needed, since an oscillation stands still as it turns.
void steadiness_judge(const Steadiness *steadiness, Clock *clock) {
    const double rate = fmax(steadiness->rates[0], steadiness->rates[1]), wanted = tolerance(steadiness);
    clock->rate_of_change = steadiness->rates[0];
    clock->is_steady =
        is_checked(steadiness, clock) && rate < wanted && drives_have_settled(steadiness, clock->last.end);
    const double fastest = steadiness->fastest_rate;
    clock->settling = rate > wanted && fastest > rate ? log(fastest / rate) / log(fastest / wanted) : 0;
}
