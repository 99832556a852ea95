#include "particles/seeding/sizes.h"

#include "core/random.h"
#include "core/text.h"

enum { TYPICAL_DRAWS = 1024 };

// Where a bell curve is cut off unless the case says, in standard deviations.
static const double DEFAULT_CUT = 3;

typedef struct {
    // Checks the keys, which are under `key`, and sets the range.
    bool (*prepare)(Sizes *sizes, const char *key, Error *error);
    double (*draw)(const Sizes *sizes, uint64_t seed);
} Distribution;

static bool value_prepare(Sizes *sizes, const char *key, Error *error) {
    (void)key, (void)error;
    sizes->range = (Interval){sizes->centre, sizes->centre};
    return true;
}

static bool uniform_prepare(Sizes *sizes, const char *key, Error *error) {
    const double *ends = sizes->ends.values;
    if (sizes->ends.count != 2 || ends[0] > ends[1])
        return error_at_key(error, key, "expected the smallest diameter and then the largest, as in [0.9, 1.1]");
    sizes->range = (Interval){ends[0], ends[1]};
    return true;
}

static double uniform_draw(const Sizes *sizes, uint64_t seed) {
    return sizes->range.low + (sizes->range.high - sizes->range.low) * random_uniform(seed, 0);
}

static bool cut_off(Sizes *sizes, Interval fallback, const char *key, Error *error) {
    Interval *range = &sizes->range;
    *range =
        (Interval){isnan(range->low) ? fallback.low : range->low, isnan(range->high) ? fallback.high : range->high};
    if (!(range->low > 0) || !isfinite(range->high))
        return error_at_key(error, key, "is so wide that it needs a %s", range->low > 0 ? "max" : "min");
    return range->low <= range->high ||
           error_at_key(error, key, "its min, %g, is above its max, %g", range->low, range->high);
}

// A standard normal number within a window, by rejection under the window's highest density. Leaving out what is less
// than exp(-36) as likely keeps the tries few, wherever the window lies.
static double draw_within(Interval window, uint64_t seed) {
    const double peak = fmin(fmax(0, window.low), window.high), reach = hypot(peak, sqrt(72));
    const double low = fmax(window.low, -reach), high = fmin(window.high, reach);
    for (uint64_t index = 0;; index += 2) {
        const double z = low + (high - low) * random_uniform(seed, index);
        if (!(random_uniform(seed, index + 1) > exp((peak - z) * (peak + z) / 2)))
            return z;
    }
}

static bool normal_prepare(Sizes *sizes, const char *key, Error *error) {
    const double reach = DEFAULT_CUT * sizes->deviation;
    return cut_off(sizes, (Interval){sizes->centre - reach, sizes->centre + reach}, key, error);
}

static double normal_draw(const Sizes *sizes, uint64_t seed) {
    const double mean = sizes->centre, deviation = sizes->deviation;
    const Interval window = {(sizes->range.low - mean) / deviation, (sizes->range.high - mean) / deviation};
    return mean + deviation * draw_within(window, seed);
}

static bool lognormal_prepare(Sizes *sizes, const char *key, Error *error) {
    const double factor = pow(sizes->deviation, DEFAULT_CUT);
    return cut_off(sizes, (Interval){sizes->centre / factor, sizes->centre * factor}, key, error);
}

static double lognormal_draw(const Sizes *sizes, uint64_t seed) {
    const double median = sizes->centre, deviation = log(sizes->deviation);
    const Interval window = {log(sizes->range.low / median) / deviation, log(sizes->range.high / median) / deviation};
    return median * exp(deviation * draw_within(window, seed));
}

typedef struct {
    double diameter, share;
    double bound; // the sum of the shares up to and with this one
} Ingredient;

static bool mixture_prepare(Sizes *sizes, const char *key, Error *error) {
    (void)key, (void)error;
    Ingredient *parts = sizes->mixture.items;
    sizes->range = INTERVAL_EMPTY;
    for (int i = 0; i < sizes->mixture.count; i++) {
        sizes->range = interval_join(sizes->range, (Interval){parts[i].diameter, parts[i].diameter});
        parts[i].bound = parts[i].share + (i ? parts[i - 1].bound : 0);
    }
    return true;
}

static double mixture_draw(const Sizes *sizes, uint64_t seed) {
    const Ingredient *part = sizes->mixture.items, *last = part + sizes->mixture.count - 1;
    const double pick = last->bound * random_uniform(seed, 0);
    while (part < last && pick >= part->bound)
        part++;
    return part->diameter;
}

static const Distribution VALUE = {value_prepare, uniform_draw}, UNIFORM = {uniform_prepare, uniform_draw},
                          NORMAL = {normal_prepare, normal_draw}, LOGNORMAL = {lognormal_prepare, lognormal_draw},
                          MIXTURE = {mixture_prepare, mixture_draw};

#define A_LENGTH .range = ABOVE(0), .unit = "length"

static const Option NORMAL_OPTIONS[] = {
    {"mean", OPTION_NUMBER, offsetof(Sizes, centre), .required = true, A_LENGTH, .help = "Before it is cut off."},
    {"deviation", OPTION_NUMBER, offsetof(Sizes, deviation), .required = true, A_LENGTH,
     .help = "The standard deviation, before it is cut off."},
    {"min", OPTION_NUMBER, offsetof(Sizes, range.low), A_LENGTH, .help = "Three deviations below the mean if absent."},
    {"max", OPTION_NUMBER, offsetof(Sizes, range.high), A_LENGTH, .help = "Three deviations above it if absent."},
    {0},
};

static const Option LOGNORMAL_OPTIONS[] = {
    {"median", OPTION_NUMBER, offsetof(Sizes, centre), .required = true, A_LENGTH, .help = "Before it is cut off."},
    {"geometric_deviation", OPTION_NUMBER, offsetof(Sizes, deviation), .required = true, .range = ABOVE(1),
     .help = "The factor that one standard deviation of the logarithm stands for."},
    {"min", OPTION_NUMBER, offsetof(Sizes, range.low), A_LENGTH,
     .help = "Three deviations below the median if absent."},
    {"max", OPTION_NUMBER, offsetof(Sizes, range.high), A_LENGTH, .help = "Three deviations above it if absent."},
    {0},
};

static const Option INGREDIENT_OPTIONS[] = {
    {"diameter", OPTION_NUMBER, offsetof(Ingredient, diameter), .required = true, A_LENGTH,
     .help = "One of the sizes."},
    {"share", OPTION_NUMBER, offsetof(Ingredient, share), "1", .range = ABOVE(0),
     .help = "By number, in proportion to the other shares."},
    {0},
};

const Option SIZES_OPTIONS[] = {
    {"value", OPTION_NUMBER, offsetof(Sizes, centre), A_LENGTH, .kind = &VALUE, .help = "The same for all."},
    {"uniform", OPTION_NUMBERS, offsetof(Sizes, ends), A_LENGTH, .kind = &UNIFORM,
     .help = "Spread evenly between a smallest and a largest."},
    {"normal", OPTION_SECTION, .table = NORMAL_OPTIONS, .kind = &NORMAL, .help = "A bell curve, cut off at both ends."},
    {"lognormal", OPTION_SECTION, .table = LOGNORMAL_OPTIONS, .kind = &LOGNORMAL,
     .help = "A bell curve in the logarithm, cut off at both ends."},
    {"mixture", OPTION_LIST, offsetof(Sizes, mixture), .table = INGREDIENT_OPTIONS, .item_size = sizeof(Ingredient),
     .kind = &MIXTURE, .help = "A few sizes, each with its share."},
    {0},
};

bool sizes_finish(void *section, const char *key, int dim, Error *error) {
    (void)dim;
    Sizes *sizes = section;
    const Distribution *distribution = sizes->chosen->kind;
    return distribution->prepare(sizes, text_format("%s.%s", key, sizes->chosen->key).text, error);
}

Sizes sizes_all_alike(double diameter) {
    return (Sizes){SIZES_OPTIONS, {diameter, diameter}, diameter};
}

double sizes_smallest(const Sizes *sizes) {
    return sizes->range.low;
}

double sizes_largest(const Sizes *sizes) {
    return sizes->range.high;
}

double sizes_draw(const Sizes *sizes, uint64_t seed) {
    const Distribution *distribution = sizes->chosen->kind;
    return fmin(fmax(distribution->draw(sizes, seed), sizes->range.low), sizes->range.high);
}

double sizes_typical(const Sizes *sizes) {
    double sum = 0;
    for (uint64_t seed = 0; seed < TYPICAL_DRAWS; seed++)
        sum += pow(sizes_draw(sizes, seed) / sizes->range.high, 3);
    return sizes->range.high * cbrt(sum / TYPICAL_DRAWS);
}
