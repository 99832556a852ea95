#include "sim/output/probe.h"

#include "core/memory.h"
#include "particles/sounding/sounding.h"
#include "sim/output/site.h"

#include <math.h>
#include <stdlib.h>

enum { LEADING_COLUMNS = 4 };

static const char *unless_other_points(const void *section, const Option *option) {
    (void)option;
    const ProbeSettings *settings = section;
    return settings->points.count           ? "a probe has either points, or from, to and count"
           : settings->surface_height.count ? "a probe with surface_height has no other points"
                                            : NULL;
}

const Option PROBE_OPTIONS[] = {
    {"surface_height", OPTION_POINTS, offsetof(ProbeSettings, surface_height), .is_horizontal = true, .unit = "length",
     .help =
         "Gauges for the liquid of mpm or pbf, by their horizontal coordinates. Each gives the liquid's volume in the "
         "column there over the column's area."},
    {"points", OPTION_POINTS, offsetof(ProbeSettings, points), .unit = "length", .conflict = unless_other_points,
     .help = "Where to sample."},
    {"from", OPTION_VECTOR, offsetof(ProbeSettings, from), .required = true, .unit = "length",
     .conflict = unless_other_points, .help = "Where a line starts, for a probe without points."},
    {"to", OPTION_VECTOR, offsetof(ProbeSettings, to), .required = true, .unit = "length",
     .conflict = unless_other_points, .help = "Where the line ends."},
    {"count", OPTION_INTEGER, offsetof(ProbeSettings, count), "101", .range = FROM_TO(2, 1e6),
     .conflict = unless_other_points, .help = "The number of evenly spaced points on the line, with both ends."},
    {"wall_shear", OPTION_BOOLEAN, offsetof(ProbeSettings, wall_shear), "false",
     .help = "Also report the viscous force per area on the nearest point of an obstacle or a no-slip wall."},
    SCHEDULE_OPTIONS(offsetof(ProbeSettings, schedule), NULL),
    {0},
};

static int64_t point_count(const ProbeSettings *settings) {
    return probe_has_points(settings) ? settings->points.count + settings->surface_height.count : settings->count;
}

// On the domain's low face.
static Vector gauge_at(const ProbeSettings *settings, const Scene *scene, int64_t index) {
    const int vertical = sounding_vertical_axis(scene);
    const double *given = settings->surface_height.positions[index];
    Vector point = {0};
    for (int axis = 0; axis < scene->domain.size.dim; axis++)
        point.at[axis] = axis == vertical ? scene->domain.origin[axis] : *given++;
    return point;
}

static Vector point_at(const ProbeSettings *settings, const Scene *scene, int64_t index) {
    if (settings->surface_height.count)
        return gauge_at(settings, scene, index);
    Vector point;
    for (int axis = 0; axis < 3; axis++) {
        const double from = settings->from[axis], to = settings->to[axis];
        point.at[axis] = settings->points.count ? settings->points.positions[index][axis]
                         : index == settings->count - 1
                             ? to
                             : from + (to - from) * (double)index / (double)(settings->count - 1);
    }
    return point;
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

static bool has_shear(const Scene *scene) {
    bool found = scene->obstacles.count > 0;
    for (int face = 0; face < FACE_COUNT; face++)
        found |= site_face_has_shear(&scene->domain, face);
    return found;
}

bool probe_validate(const ProbeSettings *settings, const char *name, const Scene *scene, Error *error) {
    const Domain *domain = &scene->domain;
    if (settings->wall_shear && !has_shear(scene))
        return error_at_key(error, text_format("output.probes.%s.wall_shear", name).text,
                            "the case has no obstacle and no wall that the fluid sticks to");
    const char *key = settings->points.count ? "points" : "surface_height";
    for (int64_t i = 0; probe_has_points(settings) && i < point_count(settings); i++)
        if (!is_inside(point_at(settings, scene, i).at, name, key, domain, error))
            return false;
    return probe_has_points(settings) || (is_inside(settings->from, name, "from", domain, error) &&
                                          is_inside(settings->to, name, "to", domain, error));
}

void probe_print_header(const ProbeSettings *settings, const Model *model, Buffer *header) {
    buffer_print(header, "time,x,y,z");
    if (!model->state->block)
        buffer_print(header,
                     settings->surface_height.count ? ",surface_height" : ",velocity_x,velocity_y,velocity_z,pressure");
    for (const Field *field = model->state->fields; field < model->state->fields + model->state->field_count; field++)
        for (int c = 0; c < field->components && field->flags & FIELD_PROBED; c++)
            buffer_print(header, ",%s", field_component_name(field, c).text);
    if (settings->wall_shear)
        buffer_print(header, ",wall_shear_x,wall_shear_y,wall_shear_z");
}

// This rank's share of the values at each point.
typedef struct {
    Surroundings around;
    Site *sites;
    double *rows;
    int64_t count;
    int width;
} Readings;

static bool read_fields(const Readings *readings, const Model *model, Error *error) {
    const State *state = model->state;
    double *column = readings->rows + LEADING_COLUMNS;
    for (const Field *field = state->fields; field < state->fields + state->field_count; field++) {
        if (!(field->flags & FIELD_PROBED))
            continue;
        if (field->refresh && !field->refresh(model->self, error))
            return false;
        for (int c = 0; c < field->components; c++, column++)
            for (int64_t i = 0; i < readings->count && field->arrays[c]; i++)
                column[i * readings->width] = site_value(&readings->around, &readings->sites[i], field, c);
    }
    return true;
}

static void read_wall_shear(const Readings *readings, const State *state, const FluidSettings *fluid) {
    const Field *velocity = state_find_field(state, FIELD_STAGGERED);
    for (int64_t i = 0; i < readings->count; i++) {
        const Vector strain = site_wall_strain(&readings->around, readings->sites[i].point, velocity);
        for (int c = 0; c < 3; c++)
            readings->rows[(i + 1) * readings->width - 3 + c] =
                fluid->density * fluid->kinematic_viscosity * strain.at[c];
    }
}

static void add_rows(const Readings *readings, Csv *csv) {
    for (int64_t i = 0; i < readings->count; i++) {
        double *row = readings->rows + i * readings->width;
        row[0] = readings->around.time;
        for (int axis = 0; axis < 3; axis++)
            row[1 + axis] = readings->sites[i].point.at[axis];
        csv_add_row(csv, row);
    }
}

static int row_width(const ProbeSettings *settings, const State *state) {
    int width = LEADING_COLUMNS + (settings->wall_shear ? 3 : 0);
    for (const Field *field = state->fields; field < state->fields + state->field_count; field++)
        width += field->flags & FIELD_PROBED ? field->components : 0;
    return width;
}

static bool sample_matter(const ProbeSettings *settings, Population *population, double time, Csv *csv, Error *error) {
    const bool is_gauge = settings->surface_height.count;
    const int64_t count = point_count(settings), width = is_gauge ? 1 : SOUNDING_VALUES;
    Vector *points = ALLOCATE(Vector, count);
    double *values = ALLOCATE(double, count *width);
    for (int64_t i = 0; i < count; i++)
        points[i] = point_at(settings, population->source.scene, i);
    const bool sampled = (is_gauge ? sounding_heights : sounding_flow)(population, points, count, values, error);
    for (int64_t i = 0; i < count && sampled && population->team->rank == 0; i++) {
        double row[LEADING_COLUMNS + SOUNDING_VALUES] = {time, points[i].at[0], points[i].at[1], points[i].at[2]};
        memcpy(row + LEADING_COLUMNS, values + i * width, (size_t)width * sizeof *values);
        csv_add_row(csv, row);
    }
    free(values);
    free(points);
    return sampled;
}

bool probe_sample(const ProbeSettings *settings, FluidCase source, const Model *model, Team *team, double time,
                  Csv *csv, Error *error) {
    if (!model->state->block)
        return sample_matter(settings, model->self, time, csv, error);
    const int64_t count = point_count(settings);
    const int width = row_width(settings, model->state);
    Obstacles *obstacles = obstacles_create(source.scene);
    const Readings readings = {{source.scene, obstacles, model->state->block, time},
                               ALLOCATE(Site, count),
                               ALLOCATE(double, count *width),
                               count,
                               width};
    const bool moved = obstacles_move(obstacles, time, error);
    for (int64_t i = 0; i < count && moved; i++)
        readings.sites[i] = site_locate(&readings.around, point_at(settings, source.scene, i));
    const bool sampled = moved && read_fields(&readings, model, error);
    if (sampled && settings->wall_shear)
        read_wall_shear(&readings, model->state, source.settings);
    team_sum(team, readings.rows, team_count(count * width));
    if (sampled && team->rank == 0)
        add_rows(&readings, csv);
    free(readings.rows);
    free(readings.sites);
    obstacles_destroy(obstacles);
    return sampled;
}
