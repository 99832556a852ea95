// What a series holds, as far as its settings tell. Local.
#pragma once

#include "particles/particles.h"
#include "sim/output/series.h"

#include <math.h>

enum { FLOAT_PRECISION, DOUBLE_PRECISION };

// A coordinate within this share of a cell from a face counts as lying on it.
static const double ON_FACE = 1e-6;

static inline bool is_sliced(const SeriesSettings *settings, int axis) {
    return settings->slice.enabled && !isnan(settings->slice.at[axis]);
}

static inline bool holds_group(Series series, const char *name) {
    return !series.settings->sets.count || named_has(&series.settings->sets, name);
}

static inline bool holds_fluid(Series series) {
    return series.subjects.fluid.settings->enabled && holds_group(series, FLUID_NAME);
}

// NULL if the case has none. A model that has one comes first.
static inline const char *annex_name(Series series) {
    return series.subjects.sets->count ? particles_annex_name(series.subjects.sets->items) : NULL;
}

// NULL also if the series leaves it out.
static inline const char *held_annex(Series series) {
    const SeriesSettings *settings = series.settings;
    const char *name = annex_name(series);
    return name && (named_has(&settings->sets, name) || named_has(&settings->fields, name) ||
                    (!settings->sets.count && !settings->fields.count))
               ? name
               : NULL;
}

static inline int count_sets(Series series) {
    int count = 0;
    for (int i = 0; i < series.subjects.sets->count; i++)
        count += holds_group(series, series.subjects.sets->names[i]);
    return count;
}

static inline bool is_always_shown(const Column *column) {
    return !strcmp(column->name, "id") || !strcmp(column->name, "position") || !strcmp(column->name, "velocity");
}
