// Particles that are added as time goes on. An emitter that finds no room waits, and catches up once there is some.
#include "core/memory.h"
#include "particles/seeding/birth.h"
#include "particles/seeding/source.h"
#include "particles/seeding/supply.h"

#include <stdlib.h>

// For each place: few where moving obstacles may cover the region for a while.
enum { TRIES = 1 << 25, TRIES_BEFORE_WAITING = 1 << 12 };

struct Emitter {
    Region region;
    Supply supply;
};

void seeding_declare(Population *population, Set *set) {
    const Emission *emit = set->settings->emit;
    if (!emit)
        return;
    set->emitter = ALLOCATE(struct Emitter, 1);
    set->emitter->region = region_create(population->source.scene, emit->shape, true);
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
    Error error;
    error.status = STATUS_OK;
    return set->emitter && (!supply_advance(&set->emitter->supply, set->settings->emit, population->time, &error) ||
                            supply_count(set->emitter->supply) > set->emitted);
}

// Returns how many of them all ranks have made, and `index`, that of this rank's first.
static int64_t emit_freely(const Source *source, int64_t count, int64_t *index) {
    Population *population = source->population;
    Columns *rows = &population->store.rows;
    const int64_t first = rows->count;
    *index = team_portion(count, population->team->rank, population->team->size).first;
    const int64_t stop = source_scatter(source, count);
    if (!source->region->changes) { // then there is nothing to wait for, and no need to agree
        if (stop < count)
            error_at_key(&population->local_error, text_format("particles.%s.emit", source->set->name).text,
                         "found no place where a particle clears the walls and obstacles");
        return count;
    }
    double least = (double)-stop;
    team_max(population->team, &least, 1);
    const int64_t made = (int64_t)-least;
    if (rows->count - first > made - *index)
        rows->count = first + (made > *index ? made - *index : 0);
    return made;
}

void seeding_emit(Population *population, Set *set) {
    struct Emitter *emitter = set->emitter;
    const Emission *emit = set->settings->emit;
    Error *error = &population->local_error;
    if (!emitter || !supply_advance(&emitter->supply, emit, population->time, error))
        return;
    const int64_t count = supply_count(emitter->supply) - set->emitted, first = population->store.rows.count;
    Region *region = &emitter->region;
    if (count <= 0 || (region->changes && !obstacles_move(region->obstacles, population->time, error)))
        return;
    const Source source = {population,   set,          region,
                           emit->points, set->emitted, region->changes ? TRIES_BEFORE_WAITING : TRIES};
    int64_t index = 0;
    const int64_t made = emit_freely(&source, count, &index);
    birth_complete(population, set, emit->velocity[0] ? emit->velocity : set->velocity, first, set->next_id + index,
                   error);
    set->next_id += made;
    set->emitted += made;
}
