// A set's first particles. Each rank makes a consecutive share of them.
#include "particles/seeding/birth.h"
#include "particles/seeding/sites.h"
#include "particles/seeding/source.h"

enum { TRIES = 1 << 25 };

static Text key_of(const Set *set, const char *name) {
    return text_format("particles.%s.place.%s", set->name, name);
}

static void place_points(Population *population, Points points) {
    const Portion share = team_portion(points.count, population->team->rank, population->team->size);
    for (int64_t i = share.first; i < share.end; i++)
        birth_append(population, (Vector){{points.positions[i][0], points.positions[i][1], points.positions[i][2]}});
}

static void add_site(void *population, Vector point) {
    birth_append(population, point);
}

// Ids, and so diameters, follow from which sites are taken, so each site has room for the largest.
static void place_lattice(Population *population, const Set *set, const Region *region) {
    const Placement *place = set->settings->place;
    const Sites sites = {region, place->spacing, set->sizes ? sizes_largest(set->sizes) / 2 : 0, place->jitter,
                         birth_seed(population, set, STREAM_JITTER, 0)};
    sites_visit(&sites, population->team->rank, population->team->size, add_site, population);
}

static bool place_at_random(Population *population, const Set *set, const Region *region, Error *error) {
    const int64_t count = set->settings->place->count;
    const Source source = {population, set, region, .tries = TRIES};
    if (source_scatter(&source, count) < count)
        error_at_key(error, key_of(set, "count").text,
                     "found no place where a particle clears the walls and obstacles");
    return team_agree(population->team, error);
}

static bool place_in(Population *population, Set *set, const Region *region, Error *error) {
    const Placement *place = set->settings->place;
    const int64_t first = population->store.rows.count;
    if (place->points.count)
        place_points(population, place->points);
    else if (place->spacing > 0)
        place_lattice(population, set, region);
    else if (!place_at_random(population, set, region, error))
        return false;
    const int64_t id = team_sum_before(population->team, population->store.rows.count - first, &set->next_id);
    if (!set->next_id)
        return error_at_key(error, key_of(set, "spacing").text,
                            "gives no particle: no site of the lattice lies in the shape and clear of the solids");
    birth_complete(population, set, set->velocity, first, id, error);
    return team_agree(population->team, error);
}

bool seeding_place(Population *population, Set *set, Error *error) {
    if (!set->settings->place)
        return true;
    Region region = region_create(population->source.scene, set->settings->place->shape, false);
    const bool is_placed = place_in(population, set, &region, error);
    region_destroy(&region);
    return is_placed;
}
