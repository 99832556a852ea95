// The check that hard particles can start as they lie.
#include "particles/seeding/overlaps.h"

#include "particles/seeding/birth.h"
#include "particles/seeding/figure.h"

// Of the smaller diameter or thickness. A bed that has settled under its weight stays well below it.
static const double MOST_OVERLAP = 0.05;
// In diameters.
static const double LEAST_PERIOD = 2.2;

static bool check_period_lengths(const Domain *domain, double diameter, Error *error) {
    for (int axis = 0; axis < domain->size.dim; axis++)
        if (domain->periodic & 1U << axis && domain->size.length[axis] < LEAST_PERIOD * diameter * (1 - 1e-6))
            return error_at_key(error, "domain.size",
                                "is %g along the periodic axis %s, but grains of diameter %g need at least %g",
                                domain->size.length[axis], axis_name(axis), diameter, LEAST_PERIOD * diameter);
    return true;
}

static double largest_diameter(Population *population) {
    double largest = 0;
    for (int64_t row = 0; row < population->store.rows.count; row++)
        largest = larger(largest, population_diameter(population, row));
    for (const Set *set = population->sets; set < population->sets + population->set_count; set++)
        if (set->settings->emit && set->sizes)
            largest = larger(largest, sizes_largest(set->sizes));
    team_max(population->team, &largest, 1);
    return largest;
}

// The deepest on a rank, with another particle or with a solid.
typedef struct {
    double share; // of the smaller diameter
    int64_t row, other;
    const char *solid;
} Overlap;

static double share_between(const Population *population, int64_t row, int64_t other) {
    const Store *store = &population->store;
    const double first = population_diameter(population, row), second = population_diameter(population, other);
    const double distance = vector_length(vector_subtract(store_position(store, row), store_position(store, other)));
    const double share = ((first + second) / 2 - distance) / smaller(first, second);
    const Figures *figures = population->figures;
    if (!figures || share <= 0)
        return share;
    return figures->may_overlap(population, population_key(population, row), population_key(population, other))
               ? 0
               : figures->overlap(figure_of_row(population, row), figure_of_row(population, other));
}

static void consider_pair(const Population *population, int64_t row, int64_t other, Overlap *worst) {
    const double share = share_between(population, row, other);
    if (share > worst->share &&
        !(population_set(population, row)->is_fixed && population_set(population, other)->is_fixed))
        *worst = (Overlap){share, row, other};
}

static Text name_of(const Population *population, int64_t row) {
    return text_format("%s %lld of %s", population->figures ? "body" : "grain",
                       (long long)column_integers(population->store.id)[row], population_set(population, row)->name);
}

// Reports the worst of all ranks.
static bool accept(Population *population, Overlap worst, Error *error) {
    double share = worst.share;
    team_max(population->team, &share, 1);
    if (share > MOST_OVERLAP && share == worst.share) {
        const bool blames_other = !worst.solid && population_set(population, worst.row)->is_fixed;
        const Set *set = population_set(population, blames_other ? worst.other : worst.row);
        error_at_key(error, set_place_key(set->settings, set_key(set->settings, set->name).text).text,
                     "%s at %s overlaps %s by %.3g%% of its %s, and would explode; at most %g%% is allowed. "
                     "Move them apart, or make them smaller",
                     name_of(population, worst.row).text,
                     text_point(birth_place(population, worst.row).at, population->store.dim).text,
                     worst.solid ? worst.solid : name_of(population, worst.other).text, 100 * share,
                     population->figures ? "thickness" : "diameter", 100 * MOST_OVERLAP);
    }
    return team_agree(population->team, error);
}

// Its depth is a share, as that of an overlap.
static Intrusion intrusion_of(Population *population, const Region *region, int64_t row) {
    if (population->figures)
        return population->figures->intrusion(population, figure_of_row(population, row));
    const double diameter = population_diameter(population, row);
    const Intrusion intrusion = region_intrusion(region, birth_place(population, row), diameter / 2);
    return (Intrusion){intrusion.depth / diameter, intrusion.solid};
}

static Overlap find_in_solids(Population *population) {
    Region region = region_create(population->source.scene, NULL, false);
    Overlap worst = {0};
    for (int64_t row = 0; row < population->store.rows.count; row++) {
        if (population_set(population, row)->is_fixed)
            continue;
        const Intrusion intrusion = intrusion_of(population, &region, row);
        if (intrusion.depth > worst.share)
            worst = (Overlap){intrusion.depth, row, .solid = intrusion.solid};
    }
    region_destroy(&region);
    return worst;
}

// Particles that are heaped on each other, as by a diameter in the wrong unit, have too many pairs to list. Sorting
// puts some of those side by side.
static Overlap find_in_heaps(Population *population, double largest) {
    Overlap worst = {0};
    store_sort(&population->store, largest / 2);
    for (int64_t row = 1; row < population->store.rows.count; row++)
        consider_pair(population, row - 1, row, &worst);
    return worst;
}

static Overlap find_in_pairs(Population *population) {
    Overlap worst = {0};
    store_gather_ghosts(&population->store, 0);
    const Pairs pairs = store_find_pairs(&population->store, 0);
    for (int64_t i = 0; i < pairs.count; i++)
        consider_pair(population, pairs.first[i], pairs.second[i], &worst);
    return worst;
}

bool overlaps_check_periods(Population *population, const Set *set, Error *error) {
    const double largest = larger(largest_diameter(population), sizes_largest(set->sizes));
    return check_period_lengths(&population->source.scene->domain, largest, error);
}

bool seeding_check_overlaps(Population *population, Error *error) {
    const double largest = largest_diameter(population);
    if (largest == 0)
        return true;
    if (!check_period_lengths(&population->source.scene->domain, largest, error))
        return false;
    store_migrate(&population->store);
    const bool is_clear = accept(population, find_in_heaps(population, largest), error) &&
                          accept(population, find_in_pairs(population), error) &&
                          accept(population, find_in_solids(population), error);
    population->store.rows.ghost_count = 0;
    return is_clear;
}
