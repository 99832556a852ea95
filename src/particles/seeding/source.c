#include "particles/seeding/source.h"

#include "core/random.h"
#include "particles/seeding/birth.h"
#include "particles/seeding/figure.h"

// Places in the region at which a figure is held against the solids, for one attempt.
enum { MOST_FITTINGS = 4096 };

int source_few_tries(const Source *source) {
    return source->volume > 0 ? (int)fmin(64 * region_cover_volume(source->region) / source->volume, SOURCE_MOST_TRIES)
                              : 1024;
}

Bounds source_bounds(const Source *source) {
    Bounds bounds = source->points.count ? NOWHERE : source->region->bounds;
    for (int64_t i = 0; i < source->points.count; i++)
        bounds = bounds_union(bounds, bounds_around(region_point(source->points, i), (Vector){0}));
    return bounds;
}

// A point that a solid covers passes its turn on to the next.
static bool pick_point(const Source *source, int64_t turn, double radius, Vector *centre) {
    for (int64_t i = 0; i < source->points.count; i++) {
        *centre = region_point(source->points, (turn + i) % source->points.count);
        const bool is_ball = source->set->is_hard && !source->population->figures;
        const double depth = region_intrusion(source->region, *centre, is_ball ? radius : 0).depth;
        if (depth <= source->region->space.tolerance &&
            (!source->population->figures || figure_fits(source->population, source->set, *centre)))
            return true;
    }
    return false;
}

static bool draw_figure(const Source *source, uint64_t seed, Vector *centre) {
    for (int i = 0; i < source->tries && i < MOST_FITTINGS; i++) {
        if (!region_draw(source->region, random_mix(seed) + (uint64_t)i, 0, source->tries, centre))
            return false;
        if (figure_fits(source->population, source->set, *centre))
            return true;
    }
    return false;
}

bool source_draw(const Source *source, int64_t index, int64_t attempt, double radius, Vector *centre) {
    if (source->points.count)
        return pick_point(source, source->first_turn + index + attempt, radius, centre);
    // A particle that had to wait tries other places. The time would not do, as its last bits vary with the ranks.
    const uint64_t moment = (uint64_t)source->population->steps;
    const uint64_t seed = birth_seed(source->population, source->set, STREAM_PLACE, source->set->next_id + index) +
                          random_mix(moment + (uint64_t)attempt * RANDOM_INCREMENT);
    return source->population->figures ? draw_figure(source, seed, centre)
                                       : region_draw(source->region, seed, radius, source->tries, centre);
}

int64_t source_scatter(const Source *source, int64_t count) {
    Population *population = source->population;
    const Portion share = team_portion(count, population->team->rank, population->team->size);
    columns_reserve(&population->store.rows, population->store.rows.count + share.end - share.first);
    for (int64_t index = share.first; index < share.end; index++) {
        const double radius = birth_diameter(population, source->set, source->set->next_id + index) / 2;
        Vector centre;
        if (!source_draw(source, index, 0, radius, &centre))
            return index;
        birth_append(population, centre);
    }
    return count;
}
