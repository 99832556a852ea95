#include "particles/seeding/settings.h"

#include "core/memory.h"
#include "particles/seeding/listing.h"

// Keys that have yet to be read are still zero.
static const char *unless_it_is_the_first_way(const void *section, const Option *option) {
    (void)option;
    const Placement *place = section;
    return place->points.count || place->file.path || place->count > 0
               ? "give only one of points, file, count and spacing"
               : NULL;
}

static const char *unless_it_is_a_lattice(const void *section, const Option *option) {
    (void)option;
    return isnan(((const Placement *)section)->spacing) ? "applies only with spacing" : NULL;
}

static const char *unless_it_fills(const void *section, const Option *option) {
    (void)option;
    const Placement *place = section;
    return place->points.count || place->file.path ? "applies only with count or spacing" : NULL;
}

const Option PLACEMENT_OPTIONS[] = {
    {"points", OPTION_POINTS, offsetof(Placement, points), .unit = "length", .help = "One particle at each."},
    {"file", OPTION_FILE, offsetof(Placement, file), .is_streamed = true, .conflict = unless_it_is_the_first_way,
     .help = "A CSV file with a row for each: x, y, z, and any of the set's columns, such as velocity_x or diameter."},
    {"count", OPTION_INTEGER, offsetof(Placement, count), .range = AT_LEAST(1), .conflict = unless_it_is_the_first_way,
     .help =
         "This many, at random. Grains and rigid bodies do not overlap, and fill up to about a third of the space."},
    {"spacing", OPTION_NUMBER, offsetof(Placement, spacing), .range = ABOVE(0), .unit = "length",
     .conflict = unless_it_is_the_first_way,
     .help = "A square or cubic lattice, which starts half of this from the low corner of the shape."},
    {"jitter", OPTION_NUMBER, offsetof(Placement, jitter), "0", .range = AT_LEAST(0), .unit = "length",
     .conflict = unless_it_is_a_lattice, .help = "Moves each off its site at random, by up to this along each axis."},
    {"shape", OPTION_INDIRECT, offsetof(Placement, shape), HOLDS_SHAPES, .conflict = unless_it_fills,
     .help = "Holds their centres; the whole domain if absent. Solids are left out."},
    {0},
};

bool placement_finish(void *section, const char *key, int dim, Error *error) {
    Placement *place = section;
    if (place->file.path) {
        place->preview = ALLOCATE(Preview, 1);
        return listing_preview(&place->file, text_format("%s.file", key).text, dim, place->preview, error);
    }
    return place->points.count || place->count > 0 || place->spacing > 0 ||
           error_at_key(error, key, "needs one of points, file, count and spacing");
}

static const char *unless_it_has_no_points(const void *section, const Option *option) {
    (void)option;
    return ((const Emission *)section)->points.count ? "give points or a shape, not both" : NULL;
}

const Option EMISSION_OPTIONS[] = {
    {"points", OPTION_POINTS, offsetof(Emission, points), .unit = "length",
     .help = "Particles appear at each in turn."},
    {"shape", OPTION_INDIRECT, offsetof(Emission, shape), HOLDS_SHAPES, .required = true,
     .conflict = unless_it_has_no_points, .help = "Particles appear at random inside it, unless there are points."},
    {"rate", OPTION_FORMULA, offsetof(Emission, rate), .required = true, .unit = "1/time",
     .help = "Particles per unit time, in all. It may use t."},
    {"start", OPTION_NUMBER, offsetof(Emission, start), "0", .range = AT_LEAST(0), .unit = "time",
     .help = "When it begins."},
    {"end", OPTION_NUMBER, offsetof(Emission, end), .unit = "time", .help = "When it stops; never if absent."},
    {"velocity", OPTION_FORMULAS, offsetof(Emission, velocity), .unit = "length/time",
     .help = "That of a new particle, in the place of the set's."},
    {0},
};

bool emission_finish(void *section, const char *key, int dim, Error *error) {
    (void)dim;
    Emission *emit = section;
    if (expression_variables(emit->rate) & USES_SPACE)
        return error_at_key(error, expression_key(emit->rate), "is the rate in all, so it may use only t");
    emit->end = isnan(emit->end) ? INFINITY : emit->end;
    return emit->end > emit->start ||
           error_at_key(error, text_format("%s.end", key).text, "must be after start, which is %g", emit->start);
}
