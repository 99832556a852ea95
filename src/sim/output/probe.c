#include "sim/output/probe.h"

#include "core/memory.h"
#include "domain/interpolation.h"

#include <math.h>
#include <stdlib.h>

enum { LEADING_COLUMNS = 4 };

static const char *unless_line(const void *section, const Option *option) {
    (void)option;
    return ((const ProbeSettings *)section)->points.count ? "a probe has either points, or from, to and count" : NULL;
}

const Option PROBE_OPTIONS[] = {
    {"points", OPTION_POINTS, offsetof(ProbeSettings, points), .unit = "length", .help = "Where to sample."},
    {"from", OPTION_VECTOR, offsetof(ProbeSettings, from), .required = true, .unit = "length", .conflict = unless_line,
     .help = "Where a line starts, for a probe without points."},
    {"to", OPTION_VECTOR, offsetof(ProbeSettings, to), .required = true, .unit = "length", .conflict = unless_line,
     .help = "Where the line ends."},
    {"count", OPTION_INTEGER, offsetof(ProbeSettings, count), "101", .range = FROM_TO(2, 1e6), .conflict = unless_line,
     .help = "The number of evenly spaced points on the line, with both ends."},
    SCHEDULE_OPTIONS(offsetof(ProbeSettings, schedule), NULL),
    {0},
};

static int64_t point_count(const ProbeSettings *settings) {
    return settings->points.count ? settings->points.count : settings->count;
}

static void get_point(const ProbeSettings *settings, int64_t index, double point[3]) {
    for (int axis = 0; axis < 3; axis++) {
        const double from = settings->from[axis], to = settings->to[axis];
        point[axis] = settings->points.count ? settings->points.positions[index][axis]
                      : index == settings->count - 1
                          ? to
                          : from + (to - from) * (double)index / (double)(settings->count - 1);
    }
}

static bool is_inside(const double point[3], const char *name, const char *key, const Domain *domain, Error *error) {
    const int dim = domain->size.dim;
    double far_corner[3] = {0};
    bool inside = true;
    for (int axis = 0; axis < dim; axis++) {
        far_corner[axis] = domain->origin[axis] + domain->size.length[axis];
        const double slack = 4 * DBL_EPSILON * fmax(fabs(domain->origin[axis]), fabs(far_corner[axis]));
        inside &= point[axis] >= domain->origin[axis] - slack && point[axis] <= far_corner[axis] + slack;
    }
    return inside || error_at_key(error, text_format("output.probes.%s.%s", name, key).text,
                                  "%s is outside the domain, which runs from %s to %s", text_point(point, dim).text,
                                  text_point(domain->origin, dim).text, text_point(far_corner, dim).text);
}

bool probe_validate(const ProbeSettings *settings, const char *name, const Domain *domain, Error *error) {
    for (int64_t i = 0; i < settings->points.count; i++)
        if (!is_inside(settings->points.positions[i], name, "points", domain, error))
            return false;
    return settings->points.count || (is_inside(settings->from, name, "from", domain, error) &&
                                      is_inside(settings->to, name, "to", domain, error));
}

void probe_print_header(const Model *model, Buffer *header) {
    buffer_print(header, "time,x,y,z");
    for (const Field *field = model->state->fields; field < model->state->fields + model->state->field_count; field++)
        for (int c = 0; c < field->components && field->flags & FIELD_PROBED; c++)
            buffer_print(header, ",%s", field_component_name(field, c).text);
}

// Fills the columns of one field, from `column` on, in the rows of the points that this rank owns.
static void sample_field(const ProbeSettings *settings, const Block *block, const Field *field, double *column,
                         int width) {
    for (int64_t i = 0; i < point_count(settings); i++) {
        double point[3];
        int64_t cell[3];
        get_point(settings, i, point);
        interpolation_find_cell(&block->layout.lattice, point, cell);
        for (int c = 0; c < field->components && box_contains(block->box, cell); c++)
            if (field->arrays[c])
                column[i * width + c] = interpolate(block, field->arrays[c], field_location(field, c), point);
    }
}

bool probe_sample(const ProbeSettings *settings, const Model *model, Team *team, double time, Csv *csv, Error *error) {
    const State *state = model->state;
    const Field *end = state->fields + state->field_count;
    int width = LEADING_COLUMNS;
    for (const Field *field = state->fields; field < end; field++)
        width += field->flags & FIELD_PROBED ? field->components : 0;

    double *rows = ALLOCATE(double, point_count(settings) * width), *column = rows + LEADING_COLUMNS;
    bool sampled = true;
    for (const Field *field = state->fields; field < end && sampled; field++) {
        if (!(field->flags & FIELD_PROBED))
            continue;
        sampled = !field->refresh || field->refresh(model->self, error);
        sample_field(settings, state->block, field, column, width);
        column += field->components;
    }
    team_sum(team, rows, team_count(point_count(settings) * width));
    for (int64_t i = 0; i < point_count(settings) && sampled && team->rank == 0; i++) {
        rows[i * width] = time;
        get_point(settings, i, &rows[i * width + 1]);
        csv_add_row(csv, &rows[i * width]);
    }
    free(rows);
    return sampled;
}
