// A probe fits a + b.r to the particles around it by least squares, with the weights w V of the B-spline and their
// volumes, and reports a. So it reads a linear field rightly even on a wall, with particles on one side only.
//
// A gauge reports the sum of w V over the liquid, with w the horizontal B-spline, over the integral of w across the
// part of the column that no wall takes.
#include "particles/sounding/sounding.h"

#include "core/memory.h"
#include "particles/sounding/vicinity.h"

#include <stdlib.h>

// In cells squared. It keeps a slope from being read into a single layer of particles; a full cloud has 1/4.
static const double LEAST_SPREAD = 5e-4;
// Shares of the B-spline that are filled. Readings fade from the second to the first. A corner of a box has 1/8, and a
// point one cell above a flat surface 1/48.
static const double AIR_FILL = 1. / 48, SOLID_FILL = 0.1;

enum { PRESSURE = SOUNDING_VALUES - 1 };

int sounding_vertical_axis(const Scene *scene) {
    int vertical = scene->domain.size.dim - 1;
    double strongest = 0;
    for (int axis = vertical; axis >= 0 && scene->gravity[axis]; axis--) {
        const double pull = fabs(expression_evaluate(scene->gravity[axis], (double[3]){0}, 0));
        vertical = pull > strongest ? axis : vertical;
        strongest = fmax(strongest, pull);
    }
    return vertical;
}

static double cell_volume(const Population *population) {
    return population->soundable.cell[0] * population->soundable.cell[1] * population->soundable.cell[2];
}

static double volume_of(const Population *population, int64_t row) {
    const Soundable *soundable = &population->soundable;
    return soundable->volume ? column_get(soundable->volume, 0, row) : soundable->common_volume;
}

// Weighted sums of 1, r and r r, and of each value and its product with r.
typedef struct {
    double weight, values[SOUNDING_VALUES];
    Vector offset, spread[3], moments[SOUNDING_VALUES];
} Fit;

typedef struct {
    const Population *population;
    Fit *fits;
    double *suctions; // the largest tension near each point
} Probes;

static void add_to_fit(void *context, int64_t point, int64_t row, Vector offset, double weight) {
    const Probes *probes = context;
    const Population *population = probes->population;
    Fit *fit = &probes->fits[point];
    weight *= volume_of(population, row) / cell_volume(population);
    fit->weight += weight;
    fit->offset = vector_step(fit->offset, weight, offset);
    for (int axis = 0; axis < 3; axis++)
        fit->spread[axis] = vector_step(fit->spread[axis], weight * offset.at[axis], offset);
    for (int c = 0; c < SOUNDING_VALUES; c++) {
        const double value = c == PRESSURE ? column_get(population->soundable.pressure, 0, row)
                                           : column_get(population->velocity, c, row);
        fit->values[c] += weight * value;
        fit->moments[c] = vector_step(fit->moments[c], weight * value, offset);
        if (c == PRESSURE)
            probes->suctions[point] = larger(probes->suctions[point], -value);
    }
}

// The inverse of the offsets' covariance times their mean, by Cramer's rule.
static Vector lever_of(const Fit *fit, Vector centre) {
    Vector rows[3], lever = {0};
    for (int axis = 0; axis < 3; axis++) {
        rows[axis] = vector_step(vector_scale(1 / fit->weight, fit->spread[axis]), -centre.at[axis], centre);
        rows[axis].at[axis] += LEAST_SPREAD;
    }
    for (int axis = 0; axis < 3; axis++)
        lever = vector_step(lever, centre.at[axis], vector_cross(rows[(axis + 1) % 3], rows[(axis + 2) % 3]));
    return vector_scale(1 / vector_dot(rows[0], vector_cross(rows[1], rows[2])), lever);
}

// Just above a free surface the fit would give a suction that no particle has.
static void read_fit(const Fit *fit, double suction, double values[SOUNDING_VALUES]) {
    memset(values, 0, SOUNDING_VALUES * sizeof *values);
    if (fit->weight <= AIR_FILL)
        return;
    const double presence = smaller((fit->weight - AIR_FILL) / (SOLID_FILL - AIR_FILL), 1);
    const Vector centre = vector_scale(1 / fit->weight, fit->offset), lever = lever_of(fit, centre);
    for (int c = 0; c < SOUNDING_VALUES; c++) {
        const double mean = fit->values[c] / fit->weight;
        const Vector covariance = vector_step(vector_scale(1 / fit->weight, fit->moments[c]), -mean, centre);
        const double value = mean - vector_dot(lever, covariance);
        values[c] = presence * (c == PRESSURE && value < -suction ? 0 - suction : value);
    }
}

bool sounding_flow(Population *population, const Vector points[], int64_t count, double values[], Error *error) {
    const Particles *particles = &population->state.particles;
    if (particles->refresh && !particles->refresh(population, error))
        return false;
    Probes probes = {population, ALLOCATE(Fit, count), ALLOCATE(double, count)};
    vicinity_visit(population, (Vicinity){points, count, -1}, add_to_fit, &probes);
    team_sum(population->team, (double *)probes.fits, team_count(count * (int64_t)(sizeof(Fit) / sizeof(double))));
    team_max(population->team, probes.suctions, team_count(count));
    for (int64_t i = 0; i < count; i++)
        read_fit(&probes.fits[i], probes.suctions[i], values + i * SOUNDING_VALUES);
    free(probes.fits);
    free(probes.suctions);
    return true;
}

// Weighted sums of the liquid's volume, and of its products with the level over the gauge's point and with its square.
typedef struct {
    double volume, level, level_squared;
} Stack;

typedef struct {
    const Population *population;
    int vertical;
    Stack *stacks;
    Obstacles *obstacles;
} Gauges;

static void add_to_stack(void *context, int64_t point, int64_t row, Vector offset, double weight) {
    const Gauges *gauges = context;
    const Population *population = gauges->population;
    if (!population_set(population, row)->is_liquid)
        return;
    const double volume = weight * volume_of(population, row);
    const double level = offset.at[gauges->vertical] * population->soundable.cell[gauges->vertical];
    gauges->stacks[point].volume += volume;
    gauges->stacks[point].level += volume * level;
    gauges->stacks[point].level_squared += volume * level * level;
}

static bool is_solid(const Gauges *gauges, Vector place, double level) {
    place.at[gauges->vertical] += level;
    return obstacles_nearest_within(gauges->obstacles, place.at, gauges->population->soundable.cell[0]).distance < 0;
}

// A coordinate beyond a face that does not wrap stands for its mirror image.
static double fold(const Store *store, int axis, double coordinate) {
    const double origin = store->rows.origin[axis], length = store->domain.high.at[axis];
    return store->rows.period[axis] > 0 ? coordinate : origin + fabs(remainder(coordinate - origin, 2 * length));
}

// The share of the column's weight that is no wall. An obstacle is one where it reaches through the middle and the top
// of the liquid; lower ones are its bed. The sum runs over the places at which particles are seeded by default.
static double open_share(const Gauges *gauges, Vector point, Stack stack) {
    enum { PER_CELL = 2, ACROSS = 3 * PER_CELL };
    const Store *store = &gauges->population->store;
    const double middle = stack.level / stack.volume;
    const double top = middle + sqrt(3 * larger(stack.level_squared / stack.volume - middle * middle, 0));
    double open = 0, all = 0;
    for (int site = 0; site < (store->dim == 3 ? ACROSS * ACROSS : ACROSS); site++) {
        Vector place = point;
        double weight = 1;
        for (int i = 1, rest = site; i < store->dim; i++, rest /= ACROSS) {
            const int axis = (gauges->vertical + i) % store->dim;
            const double cell = gauges->population->soundable.cell[axis],
                         own = (point.at[axis] - store->rows.origin[axis]) / cell;
            const double offset = (round((own - VICINITY_REACH) * PER_CELL) + rest % ACROSS + 0.5) / PER_CELL - own;
            place.at[axis] = fold(store, axis, point.at[axis] + offset * cell);
            weight *= vicinity_weight(offset);
        }
        all += weight;
        open += is_solid(gauges, place, middle) && is_solid(gauges, place, top) ? 0 : weight;
    }
    return open / all;
}

static double height_of(const Gauges *gauges, Vector point, Stack stack) {
    const Population *population = gauges->population;
    const double area = cell_volume(population) / population->soundable.cell[gauges->vertical];
    const bool may_be_walled = stack.volume > 0 && population->source.scene->obstacles.count;
    // A gauge that is mostly inside a wall fades out.
    return stack.volume / area / (may_be_walled ? larger(open_share(gauges, point, stack), SOLID_FILL) : 1);
}

bool sounding_heights(Population *population, const Vector points[], int64_t count, double heights[], Error *error) {
    const Scene *scene = population->source.scene;
    Gauges gauges = {population, sounding_vertical_axis(scene), ALLOCATE(Stack, count), obstacles_create(scene)};
    vicinity_visit(population, (Vicinity){points, count, gauges.vertical}, add_to_stack, &gauges);
    team_sum(population->team, (double *)gauges.stacks, team_count(count * (int64_t)(sizeof(Stack) / sizeof(double))));
    const bool moved = obstacles_move(gauges.obstacles, population->time, error);
    for (int64_t i = 0; i < count && moved; i++)
        heights[i] = height_of(&gauges, points[i], gauges.stacks[i]);
    obstacles_destroy(gauges.obstacles);
    free(gauges.stacks);
    return moved;
}
