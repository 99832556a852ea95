// Particles that are added as time goes on. An emitter that finds no room waits, and catches up once there is some.
#include "core/memory.h"
#include "particles/seeding/birth.h"
#include "particles/seeding/crowd.h"
#include "particles/seeding/supply.h"

#include <stdlib.h>
#include <string.h>

// Hard particles come in batches that double from this size, so that a long backlog costs nothing while it is blocked.
enum { FIRST_BATCH = 8 };

static const double UNCHECKED_BYTES = 1e8;

struct Emitter {
    Region region;
    double volume; // of the region at the start
    Supply supply;
};

void seeding_declare(Population *population, Set *set) {
    const Emission *emit = set->settings->emit;
    if (!emit)
        return;
    set->emitter = ALLOCATE(struct Emitter, 1);
    set->emitter->region = region_create(population->source.scene, emit->shape, true);
    set->emitter->volume = emit->shape ? region_volume(&set->emitter->region, 0) : 0;
    Supply *supply = &set->emitter->supply;
    state_add_number(&population->state, &supply->time, NUMBER_SAVED, "%s.supply_time", set->name);
    state_add_number(&population->state, &supply->total, NUMBER_SAVED, "%s.supply", set->name);
}

void seeding_release(Set *set) {
    if (set->emitter)
        region_destroy(&set->emitter->region);
    free(set->emitter);
}

// A rate that fails is left for seeding_emit() to report.
bool seeding_is_due(const Population *population, const Set *set) {
    Error error = {0};
    return set->emitter && (!supply_advance(&set->emitter->supply, set->settings->emit, population->time, &error) ||
                            supply_count(set->emitter->supply) > set->emitted);
}

static Text key_of(const Set *set) {
    return text_format("%s.emit", set_key(set->settings, set->name).text);
}

static Gathering scatter(Source source, int64_t count) {
    Population *population = source.population;
    Columns *rows = &population->store.rows;
    const int64_t first = rows->count,
                  index = team_portion(count, population->team->rank, population->team->size).first;
    if (!source.region->changes) { // then there is nothing to wait for, and no need to agree
        source.tries = SOURCE_MOST_TRIES;
        if (source_scatter(&source, count) < count)
            error_at_key(&population->local_error, key_of(source.set).text, NO_PLACE);
        return (Gathering){count, index};
    }
    const int64_t made = team_least(population->team, source_scatter(&source, count));
    if (rows->count - first > made - index)
        rows->count = first + (made > index ? made - index : 0);
    return (Gathering){made, index};
}

// A hard particle that the solids never leave room for would wait for ever.
static bool may_fit(Source source) {
    const double radius = birth_diameter(source.population, source.set, source.set->next_id) / 2;
    source.tries = SOURCE_MOST_TRIES;
    return source.region->changes || source_draw(&source, 0, 0, radius, &(Vector){0}) ||
           error_at_key(&source.population->local_error, key_of(source.set).text, NO_PLACE);
}

// Asks only where many come at once.
static bool has_memory(Population *population, const Set *set, int64_t count) {
    Team *team = population->team;
    const double bytes = 2 * (double)count * (double)columns_row_bytes(&population->store.rows) / team->size;
    if (bytes < UNCHECKED_BYTES)
        return true;
    Error error = {0};
    return team_check_memory(team, text_format("emitting %.3g particles of %s at once", (double)count, set->name).text,
                             bytes, &error) ||
           error_set(&population->local_error, error.status, "%s", error.message);
}

// Moves each newborn on by the time since it was due, so that a jet is evenly spaced whatever the step. One that has
// had to wait stays where room was found for it.
static void make_up_for_delay(const Source *source, int64_t first, int64_t number) {
    Population *population = source->population;
    Store *store = &population->store;
    const Set *set = source->set;
    const double rate = expression_evaluate(set->settings->emit->rate, (double[3]){0}, population->time);
    const double diameter = sizes_largest(set->sizes);
    for (int64_t row = first; row < store->rows.count; row++) {
        const double delay = (set->emitter->supply.total - (double)++number) / rate;
        Vector way = {0};
        for (int axis = 0; axis < store->dim; axis++)
            way.at[axis] = delay * column_get(population->velocity, axis, row);
        const Vector end = vector_add(birth_place(population, row), way);
        const bool is_free =
            vector_length(way) < diameter && region_intrusion(source->region, end, diameter / 2).depth <= 0;
        for (int axis = 0; axis < store->dim && is_free; axis++)
            columns_take(&store->rows, store->position, axis, row, end.at[axis]);
    }
}

// Returns whether all of them found room.
static bool emit_batch(Population *population, Set *set, int64_t count) {
    const Emission *emit = set->settings->emit;
    Source source = {population,   set,          &set->emitter->region,
                     emit->points, set->emitted, .volume = set->emitter->volume};
    source.tries = source_few_tries(&source);
    if (!has_memory(population, set, count) || (set->is_hard && !may_fit(source)))
        return false;
    const int64_t first = population->store.rows.count;
    const Gathering made = set->is_hard ? crowd_gather(&source, count, false) : scatter(source, count);
    Motion motion = birth_motion(set);
    if (emit->velocity[0]) {
        memcpy(motion.velocity, emit->velocity, sizeof motion.velocity);
        motion.has_velocity = true;
    }
    birth_complete(population, set, motion, first, set->next_id + made.index, &population->local_error);
    if (set->is_liquid && emit->points.count)
        make_up_for_delay(&source, first, set->emitted + made.index);
    set->next_id += made.count;
    set->emitted += made.count;
    return made.count == count;
}

void seeding_emit(Population *population, Set *set) {
    struct Emitter *emitter = set->emitter;
    Error *error = &population->local_error;
    if (!emitter || !supply_advance(&emitter->supply, set->settings->emit, population->time, error) ||
        (emitter->region.changes && !obstacles_move(emitter->region.obstacles, population->time, error)))
        return;
    const int64_t total = supply_count(emitter->supply);
    for (int64_t batch = set->is_hard ? FIRST_BATCH : total; set->emitted < total; batch *= 2)
        if (!emit_batch(population, set, batch < total - set->emitted ? batch : total - set->emitted))
            break;
}
