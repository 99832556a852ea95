// What can be told of a set's particles before any is made.
#include "particles/population.h"
#include "particles/seeding/listing.h"
#include "particles/seeding/sites.h"
#include "particles/seeding/supply.h"

#include <stdlib.h>
#include <string.h>

enum { RATE_INTERVALS = 256 };

// Below this share of the space that has to be searched, a region counts as one that cannot be found.
static const double LEAST_SHARE = 1e-5;
static const double MOST_EMITTED = 1e15;

static bool check_points(const Region *region, Points points, bool lasts, const char *key, Error *error) {
    for (int64_t i = 0; i < points.count; i++) {
        Text reason;
        if (region_refuses(region, region_point(points, i), lasts, &reason))
            return error_at_key(error, text_format("%s.points[%lld]", key, (long long)i).text, "%s", reason.text);
    }
    return true;
}

static bool measure(const Region *region, const char *key, double *volume, Error *error) {
    const Text shape_key = text_format("%s%s", key, region->shape ? ".shape" : "");
    if (!region->tile_count)
        return error_at_key(error, shape_key.text,
                            "has no room for particles: it lies outside the domain or inside obstacles, or is empty");
    *volume = region_volume(region, 0);
    return *volume > LEAST_SHARE * region_cover_volume(region) ||
           error_at_key(error, shape_key.text,
                        "has no room for particles that random points can find. If it is very small or thin, give its "
                        "intersection with a box round it");
}

static bool plan_placement(const Region *region, const Placement *place, const char *key, double *count, Error *error) {
    *count = (double)(place->points.count ? place->points.count : place->count);
    if (place->preview) {
        *count = place->preview->count;
        return true;
    }
    if (place->points.count)
        return check_points(region, place->points, false, key, error);
    double volume = 0;
    if (!measure(region, key, &volume, error))
        return false;
    if (place->spacing > 0 || place->per_cell > 0) {
        const double candidates = sites_candidate_count(&(Sites){region, place});
        *count = isnan(candidates) ? INFINITY : ceil(candidates * (volume / region_cover_volume(region)));
    }
    return *count > 0 || error_at_key(error, text_format("%s.%s", key, place->per_cell > 0 ? "shape" : "spacing").text,
                                      "gives no particle: no site of the lattice lies in the shape");
}

// The most that are alive at once, as far as the end of the run is known.
static bool count_emitted(const TimeSettings *time, const SetSettings *settings, double *count, Error *error) {
    const Emission *emit = settings->emit;
    const double end = fmin(time->end, time->steps >= 0 ? (double)time->steps * fmin(time->dt, time->max_dt) : NAN);
    const double span = fmin(end, emit->end) - emit->start;
    const double interval = (isfinite(span) ? span : 1e-9 * fmax(emit->start, 1)) / RATE_INTERVALS;
    Supply supply = {0};
    double most_rate = 0;
    for (int i = 1; i <= RATE_INTERVALS; i++) {
        const double before = supply.total;
        if (!supply_advance(&supply, emit, emit->start + i * interval, error))
            return false;
        most_rate = fmax(most_rate, (supply.total - before) / interval);
    }
    *count = ceil(fmin(supply.total, most_rate * settings->lifetime));
    return supply.total < MOST_EMITTED ||
           error_at_key(error, expression_key(emit->rate), "gives %.3g particles, which is more than any run can hold",
                        supply.total);
}

static bool check_emission(const Region *region, const Emission *emit, const char *key, Error *error) {
    if (emit->points.count)
        return check_points(region, emit->points, true, key, error);
    return (region->changes && region->tile_count) || measure(region, key, &(double){0}, error);
}

static bool check_shape(const Region *region, Error *error) {
    return !region->shape || shape_validate(region->shape, region->tile_count ? region->bounds : region->domain, error);
}

// There is no model yet, so a table of its kind's `given` columns stands in for the set's.
static bool check_file(const Scene *scene, const SetSettings *settings, bool wholly, const char *key, Error *error) {
    if (!settings->place || !settings->place->preview)
        return true;
    const int dim = scene->domain.size.dim;
    Columns table = {0};
    columns_add(&table, "position", dim, COLUMN_GIVEN);
    for (const char *const *name = ((const ParticleKind *)settings->kind.variant)->given; *name; name++)
        columns_add(&table, *name,
                    strcmp(*name, "velocity") == 0      ? dim
                    : strcmp(*name, "spin") == 0        ? 3
                    : strcmp(*name, "orientation") == 0 ? 4
                                                        : 1,
                    COLUMN_GIVEN);
    if (settings->emit || !isnan(settings->lifetime))
        columns_add(&table, "birth_time", 1, COLUMN_GIVEN);
    Region region = region_create(scene, NULL, false);
    const bool is_valid = listing_check(&region, settings->place, &table, wholly,
                                        text_format("%s.file", set_place_key(settings, key).text).text, error);
    region_destroy(&region);
    columns_destroy(&table);
    return is_valid;
}

bool seeding_plan(ParticleCase source, const SetSettings *settings, const char *key, SetPlan *plan, Error *error) {
    if (!settings->place && !settings->emit && !source.inherits)
        return error_at_key(error, key, "has no particles; give it %s",
                            settings->has_bare_place ? "a shape or a file" : "place or emit");
    bool is_valid = check_file(source.scene, settings, false, key, error);
    double emitted = 0;
    plan->count = 0;
    if (settings->place && is_valid) {
        Region region = region_create(source.scene, settings->place->shape, false);
        is_valid = check_shape(&region, error) &&
                   plan_placement(&region, settings->place, set_place_key(settings, key).text, &plan->count, error);
        region_destroy(&region);
    }
    if (settings->emit && is_valid) {
        Region region = region_create(source.scene, settings->emit->shape, true);
        is_valid = check_shape(&region, error) &&
                   check_emission(&region, settings->emit, text_format("%s.emit", key).text, error) &&
                   count_emitted(source.time, settings, &emitted, error);
        region_destroy(&region);
    }
    plan->most_count = plan->count + emitted;
    return is_valid;
}

bool seeding_check_file(const Scene *scene, const SetSettings *settings, const char *key, Error *error) {
    return check_file(scene, settings, true, key, error);
}

void seeding_destroy_settings(SetSettings *settings) {
    if (settings->place) {
        shape_destroy(settings->place->shape);
        free(settings->place->preview);
    }
    if (settings->emit)
        shape_destroy(settings->emit->shape);
}

static bool file_has(const SetSettings *settings, const char *column) {
    const Preview *preview = settings->place ? settings->place->preview : NULL;
    return preview && (records_find(&preview->header, column) >= 0 ||
                       records_find(&preview->header, text_format("%s_x", column).text) >= 0);
}

bool seeding_gives(const SetSettings *settings, const char *column) {
    return !settings->emit && file_has(settings, column);
}

double seeding_nominal_diameter(const SetSettings *settings, const Sizes *sizes) {
    return file_has(settings, "diameter") ? settings->place->preview->diameter : sizes ? sizes_typical(sizes) : 0;
}
