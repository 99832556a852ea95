#include "particles/seeding/sites.h"

#include "core/random.h"
#include "core/team.h"

static double spacing_along(const Sites *sites, int axis) {
    const Domain *domain = &sites->region->scene->domain;
    const int64_t per_cell = sites->place->per_cell;
    return per_cell > 0 && axis < sites->region->dim
               ? domain->size.length[axis] / (double)domain->cells[axis] / (double)per_cell
           : per_cell > 0 ? 1
                          : sites->place->spacing;
}

// Half a spacing before the first site.
static double start_along(const Sites *sites, int axis) {
    const double low = sites->region->bounds.low.at[axis], origin = sites->region->domain.low.at[axis];
    if (sites->place->per_cell <= 0 || axis >= sites->region->dim)
        return low;
    const double spacing = spacing_along(sites, axis);
    return origin + spacing * ceil((low - origin) / spacing - 0.5 - 1e-9);
}

static double count_along(const Sites *sites, int axis) {
    const Region *region = sites->region;
    const Domain *domain = &region->scene->domain;
    if (axis >= region->dim)
        return 1;
    // A site that would lie on the far end is left out, as is one too close to the first across a periodic face.
    const double spacing = spacing_along(sites, axis);
    const double count = ceil((region->bounds.high.at[axis] - start_along(sites, axis)) / spacing - 0.5 - 1e-9);
    return domain->periodic & 1U << axis ? fmin(count, fmax(floor(domain->size.length[axis] / spacing + 1e-9), 1))
                                         : count;
}

// The index of the first site at or past the start of a tile.
static double first_from(const Sites *sites, int axis, int32_t tile) {
    const Region *region = sites->region;
    const double length = region->bounds.high.at[axis] - region->bounds.low.at[axis], count = count_along(sites, axis);
    const int32_t division = region->division.at[axis];
    const double distance = length * tile / division + (region->bounds.low.at[axis] - start_along(sites, axis));
    return tile == division ? count : tile ? fmin(ceil(distance / spacing_along(sites, axis) - 0.5), count) : 0;
}

// Those of some tiles, along the axes below `axes`.
static double count_candidates(const Sites *sites, const Tile *first, const Tile *end, int axes) {
    double sum = 0;
    for (const Tile *tile = first; tile < end; tile++) {
        double count = 1;
        for (int axis = 0; axis < axes; axis++)
            count *= first_from(sites, axis, tile->at[axis] + 1) - first_from(sites, axis, tile->at[axis]);
        sum += count;
    }
    return sum;
}

double sites_candidate_count(const Sites *sites) {
    const Region *region = sites->region;
    return count_candidates(sites, region->tiles, region->tiles + region->tile_count, 3);
}

typedef struct {
    const Sites *sites;
    int64_t passed, first, end; // candidates: so far, and of the share
    Vector point;
    SiteVisitor *visit;
    void *context;
} Walk;

// Whether the shape of a previous placement holds the point.
static bool is_claimed(const Sites *sites, Vector point) {
    for (const Placement *other = sites->place->previous; other; other = other->previous)
        if (other->shape && region_shape_holds(sites->region, other->shape, point))
            return true;
    return false;
}

static bool admits(const Walk *walk, Vector point) {
    const Sites *sites = walk->sites;
    return region_admits(sites->region, point, sites->radius) && (!sites->fits || sites->fits(walk->context, point));
}

static void try_site(const Walk *walk) {
    const Sites *sites = walk->sites;
    const double jitter = sites->place->jitter;
    if (!admits(walk, walk->point) || is_claimed(sites, walk->point))
        return;
    Vector moved = walk->point;
    for (int axis = 0; jitter > 0 && axis < sites->region->dim; axis++)
        moved.at[axis] += jitter * (2 * random_uniform(sites->seed, (uint64_t)(3 * walk->passed + axis)) - 1);
    const bool moves = jitter > 0 && admits(walk, moved);
    walk->visit(walk->context, moves ? moved : walk->point);
}

// Goes through tiles that differ only along `axis` and those below it, a layer of sites at a time.
static void walk_tiles(Walk *walk, const Tile *first, const Tile *end, int axis) {
    const Sites *sites = walk->sites;
    for (const Tile *next = first; first < end && walk->passed < walk->end; first = next) {
        while (next < end && next->at[axis] == first->at[axis])
            next++;
        const int64_t layer = (int64_t)count_candidates(sites, first, next, axis);
        const double start = start_along(sites, axis), spacing = spacing_along(sites, axis);
        const int64_t stop = (int64_t)first_from(sites, axis, first->at[axis] + 1);
        for (int64_t index = (int64_t)first_from(sites, axis, first->at[axis]); layer && index < stop; index++) {
            const int64_t after = walk->passed + layer;
            if (axis < sites->region->dim)
                walk->point.at[axis] = start + ((double)index + 0.5) * spacing;
            if (after > walk->first && walk->passed < walk->end)
                axis ? walk_tiles(walk, first, next, axis - 1) : try_site(walk);
            walk->passed = after;
        }
    }
}

void sites_visit(const Sites *sites, int part, int parts, SiteVisitor *visit, void *context) {
    const Region *region = sites->region;
    const Portion share = team_portion((int64_t)sites_candidate_count(sites), part, parts);
    Walk walk = {sites, 0, share.first, share.end, .visit = visit, .context = context};
    walk_tiles(&walk, region->tiles, region->tiles + region->tile_count, 2);
}
