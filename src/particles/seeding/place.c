// A set's first particles. Each rank makes a consecutive share of them.
#include "particles/seeding/birth.h"
#include "particles/seeding/crowd.h"
#include "particles/seeding/figure.h"
#include "particles/seeding/listing.h"
#include "particles/seeding/overlaps.h"
#include "particles/seeding/sites.h"

static Text key_of(const Set *set, const char *name) {
    return text_format("%s.%s", set_place_key(set->settings, set_key(set->settings, set->name).text).text, name);
}

static void place_points(Population *population, Points points) {
    const Portion share = team_portion(points.count, population->team->rank, population->team->size);
    for (int64_t i = share.first; i < share.end; i++)
        birth_append(population, region_point(points, i));
}

static void add_site(void *source, Vector point) {
    birth_append(((Source *)source)->population, point);
}

static bool fits_site(const void *self, Vector point) {
    const Source *source = self;
    return figure_fits(source->population, source->set, point);
}

// Ids, and so diameters, follow from which sites are taken, so each site has room for the largest.
static void place_lattice(Population *population, const Set *set, const Region *region) {
    const Sites sites = {region, set->settings->place,
                         set->sizes && !population->figures ? sizes_largest(set->sizes) / 2 : 0,
                         birth_seed(population, set, STREAM_JITTER, 0), population->figures ? fits_site : NULL};
    sites_visit(&sites, population->team->rank, population->team->size, add_site, &(Source){population, set});
}

static bool place_apart(Source source, int64_t count, Error *error) {
    if (!overlaps_check_periods(source.population, source.set, error))
        return false;
    source.volume = region_volume(source.region, 0);
    source.tries = source_few_tries(&source);
    const Gathering gathering = crowd_gather(&source, count, true);
    return gathering.count == count ||
           error_at_key(error, key_of(source.set, "count").text,
                        "only %lld of %lld %s found room at random, at a solid fraction of %.2f. Use spacing, "
                        "which packs them more closely, or give them more room",
                        (long long)gathering.placed, (long long)count,
                        source.population->figures ? "bodies"
                        : source.set->is_liquid    ? "particles"
                                                   : "grains",
                        gathering.volume / source.volume);
}

static bool place_at_random(Population *population, const Set *set, const Region *region, Error *error) {
    const int64_t count = set->settings->place->count;
    const Source source = {population, set, region, .tries = SOURCE_MOST_TRIES};
    if (set->is_hard)
        return place_apart(source, count, error);
    if (source_scatter(&source, count) < count)
        error_at_key(error, key_of(set, "count").text, NO_PLACE);
    return team_agree(population->team, error);
}

static bool place_in(Population *population, Set *set, const Region *region, Error *error) {
    const Placement *place = set->settings->place;
    const int64_t first = population->store.rows.count;
    if (place->file.path)
        return listing_place(population, set, region, key_of(set, "file").text, error);
    if (place->points.count)
        place_points(population, place->points);
    else if (place->spacing > 0 || place->per_cell > 0)
        place_lattice(population, set, region);
    else if (!place_at_random(population, set, region, error))
        return false;
    const int64_t id = team_sum_before(population->team, population->store.rows.count - first, &set->next_id);
    if (!set->next_id)
        return error_at_key(
            error, key_of(set, place->per_cell > 0 ? "shape" : "spacing").text,
            "gives no particle: no site of the lattice lies in the shape and clear of the solids%s",
            place->previous ? " and of the bodies before it. Of two that overlap, the first keeps the space" : "");
    birth_complete(population, set, birth_motion(set), first, id, error);
    return team_agree(population->team, error);
}

bool seeding_looks_for_room(const Set *set) {
    return set->is_hard && set->settings->place && set->settings->place->count > 0;
}

bool seeding_place(Population *population, Set *set, Error *error) {
    if (!set->settings->place)
        return true;
    Region region = region_create(population->source.scene, set->settings->place->shape, false);
    const bool is_placed = place_in(population, set, &region, error);
    region_destroy(&region);
    return is_placed;
}
