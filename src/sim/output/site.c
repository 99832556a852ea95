// By an obstacle a field is a parabola in the distance from the surface, fitted to taps along the normal that draw on
// no cell that is mostly solid. Where the surface sets the field's value, the parabola is that of the excess over it
// and starts at zero; its slope there is the wall shear.
#include "sim/output/site.h"

#include "domain/interpolation.h"

#include <string.h>

enum { TAP_COUNT = 3 };

// The taps' distances from the surface, in cells. Points nearer than the first are read from the parabola.
static const double FIRST_TAP = 1, TAP_SPACING = 1;
// The cosine between two normals that belong to one smooth surface.
static const double LEAST_ALIGNMENT = 0.9;
// The step of central differences of a surface's velocity, in cells.
static const double NUDGE = 1e-2;

static const Lattice *lattice_of(const Surroundings *around) {
    return &around->block->layout.lattice;
}

// Through the periodic faces, and onto the others.
static Vector into_domain(const Lattice *lattice, Vector point) {
    for (int axis = 0; axis < lattice->dim; axis++) {
        const double low = lattice->origin[axis], length = lattice->length[axis], at = point.at[axis];
        if (at < low || at > low + length)
            point.at[axis] =
                lattice->periodic[axis] ? at - length * floor((at - low) / length) : fmin(fmax(at, low), low + length);
    }
    return point;
}

static double read_grid(const Surroundings *around, const Field *field, int component, Vector point) {
    int64_t cell[3];
    interpolation_find_cell(lattice_of(around), point.at, cell);
    return field->arrays[component] && box_contains(around->block->box, cell)
               ? interpolate(around->block, field->arrays[component], field_location(field, component), point.at)
               : 0;
}

// What every rank knows is counted by the one that has the first cell.
static double counted_once(const Surroundings *around, double value) {
    return box_contains(around->block->box, (int64_t[3]){0}) ? value : 0;
}

static Vector cell_widths(const Lattice *lattice, Vector point) {
    Vector widths = {0};
    for (int axis = 0; axis < lattice->dim; axis++)
        widths.at[axis] = lattice_width(lattice, axis, lattice_find_cell(lattice, axis, point.at[axis]));
    return widths;
}

static double tap_distance(const Site *site, int tap) {
    return (FIRST_TAP + tap * TAP_SPACING) * site->cell;
}

// The point on the normal at a distance from the surface, in the periodic image that lies by the obstacle.
static Vector on_normal(const Site *site, double distance) {
    const Nearest *nearest = &site->nearest;
    return vector_step(vector_from(nearest->point), distance - nearest->distance, vector_from(nearest->normal));
}

static Vector tap_point(const Surroundings *around, const Site *site, int tap) {
    return into_domain(lattice_of(around), on_normal(site, tap_distance(site, tap)));
}

// Across a narrow gap, a poor first tap is better than none.
static bool is_open(const Surroundings *around, const Site *site, int tap) {
    const Vector wanted = on_normal(site, tap_distance(site, tap)), point = tap_point(around, site, tap);
    for (int axis = 0; axis < 3; axis++)
        if (!lattice_of(around)->periodic[axis] && fabs(wanted.at[axis] - point.at[axis]) > site->cell / 2)
            return false;
    return obstacles_nearest(around->obstacles, point.at).distance > (tap ? FIRST_TAP : 0.5) * site->cell;
}

static Site site_by_obstacle(const Surroundings *around, Vector point) {
    Site site = {point, obstacles_nearest(around->obstacles, point.at)};
    const Vector widths = cell_widths(lattice_of(around), into_domain(lattice_of(around), on_normal(&site, 0)));
    for (int axis = 0; axis < 3; axis++)
        site.cell += fabs(site.nearest.normal[axis]) * widths.at[axis];
    while (site.tap_count < TAP_COUNT && is_open(around, &site, site.tap_count))
        site.tap_count++;
    return site;
}

Site site_locate(const Surroundings *around, Vector point) {
    const double reach = 2 * FIRST_TAP * vector_length(cell_widths(lattice_of(around), point));
    if (obstacles_are_clear(around->obstacles, point.at, reach, &(int){0}))
        return (Site){point, {.distance = INFINITY}};
    return site_by_obstacle(around, point);
}

static const Boundary *surface_of(const Surroundings *around, const Site *site) {
    return &((const Obstacle *)around->scene->obstacles.items)[site->nearest.obstacle].surface;
}

static Vector surface_velocity(const Surroundings *around, const Site *site, Vector point) {
    const Twist twist = obstacles_twist(around->obstacles, site->nearest.obstacle);
    const Vector arm = vector_subtract(point, vector_from(twist.pivot));
    Vector velocity = vector_add(vector_from(twist.velocity), vector_cross(vector_from(twist.spin), arm));
    for (int axis = 0; axis < 3; axis++)
        if (surface_of(around, site)->velocity[axis])
            velocity.at[axis] += expression_evaluate(surface_of(around, site)->velocity[axis], point.at, around->time);
    return velocity;
}

// NULL unless the surface sets this scalar's value.
static Expression *surface_scalar(const Surroundings *around, const Site *site, const Field *field) {
    const Named *scalars = &surface_of(around, site)->scalars;
    for (int i = 0; i < scalars->count; i++)
        if (strcmp(scalars->names[i], field->name) == 0)
            return ((const ScalarCondition *)scalars->items)[i].value;
    return NULL;
}

// What the surface sets, carried on to a distance from it.
static double surface_value(const Surroundings *around, const Site *site, const Field *field, int component,
                            double distance) {
    return counted_once(
        around, field->flags & FIELD_STAGGERED
                    ? surface_velocity(around, site, on_normal(site, distance)).at[component]
                    : expression_evaluate(surface_scalar(around, site, field), on_normal(site, 0).at, around->time));
}

// How far the two values that are interpolated along an axis lie from a coordinate, as a geometric mean.
static double interpolation_radius(const Lattice *lattice, int location, int axis, double coordinate) {
    const int64_t cell = lattice_find_cell(lattice, axis, coordinate);
    const double width = lattice_width(lattice, axis, cell), offset = coordinate - lattice_face(lattice, axis, cell);
    if (location == axis)
        return sqrt(fabs(offset * (width - offset)));
    const double near = fabs(offset - width / 2);
    return sqrt(near * fabs((width + lattice_width(lattice, axis, cell + (offset < width / 2 ? -1 : 1))) / 2 - near));
}

// How much the mean distance a step to either side of a tap exceeds its own. Zero where another surface is nearer.
static double bend_of_distance(const Surroundings *around, const Site *site, int tap, Vector step) {
    double bend = -tap_distance(site, tap);
    for (int side = -1; side <= 1; side += 2) {
        const Vector beside = vector_step(tap_point(around, site, tap), side, step);
        const Nearest nearest = obstacles_nearest(around->obstacles, beside.at);
        if (vector_dot(vector_from(nearest.normal), vector_from(site->nearest.normal)) < LEAST_ALIGNMENT)
            return 0;
        bend += nearest.distance / 2;
    }
    return bend;
}

typedef struct {
    double linear, quadratic;
} Parabola;

// The distance and its square as interpolation at a tap would give them. Fitting to these cancels its error, which
// would cost the slope an order.
static Parabola powers_at(const Surroundings *around, const Site *site, int tap, int location) {
    const Lattice *lattice = lattice_of(around);
    const Vector point = tap_point(around, site, tap);
    const double distance = tap_distance(site, tap);
    Parabola powers = {distance, distance * distance};
    for (int axis = 0; axis < lattice->dim; axis++) {
        const double radius = interpolation_radius(lattice, location, axis, point.at[axis]);
        const double rise = radius * site->nearest.normal[axis];
        const double bend = bend_of_distance(around, site, tap, vector_along(axis, radius));
        powers.linear += bend;
        powers.quadratic += rise * rise + 2 * distance * bend;
    }
    return powers;
}

// A gap that has room for one tap gets a line.
static Parabola fit_excess(const Surroundings *around, const Site *site, const Field *field, int component) {
    double excess[2] = {0};
    Parabola powers[2] = {{1, 0}, {0, 1}};
    for (int tap = 0; tap < 2 && tap < site->tap_count; tap++) {
        excess[tap] = read_grid(around, field, component, tap_point(around, site, tap)) -
                      surface_value(around, site, field, component, tap_distance(site, tap));
        powers[tap] = powers_at(around, site, tap, field_location(field, component));
    }
    const double determinant = powers[0].linear * powers[1].quadratic - powers[1].linear * powers[0].quadratic;
    return (Parabola){(excess[0] * powers[1].quadratic - excess[1] * powers[0].quadratic) / determinant,
                      (excess[1] * powers[0].linear - excess[0] * powers[1].linear) / determinant};
}

static double extrapolate(const Surroundings *around, const Site *site, const Field *field, int component,
                          double distance) {
    double value = 0;
    for (int tap = 0; tap < site->tap_count; tap++) {
        double weight = 1;
        for (int other = 0; other < site->tap_count; other++)
            if (other != tap)
                weight *=
                    (distance - tap_distance(site, other)) / (tap_distance(site, tap) - tap_distance(site, other));
        value += weight * read_grid(around, field, component, tap_point(around, site, tap));
    }
    return value;
}

// A point just inside the solid, as rounding or a faceted mesh may leave it, reads as the surface does.
double site_value(const Surroundings *around, const Site *site, const Field *field, int component) {
    const double distance = site->nearest.distance, height = fmax(distance, 0);
    if (!site->tap_count || fabs(distance) >= tap_distance(site, 0))
        return read_grid(around, field, component, site->point);
    if (!(field->flags & FIELD_STAGGERED) && !surface_scalar(around, site, field))
        return extrapolate(around, site, field, component, height);
    const Parabola excess = fit_excess(around, site, field, component);
    return surface_value(around, site, field, component, distance) +
           height * (excess.linear + height * excess.quadratic);
}

// (grad U + grad U^T) n for the surface's own velocity U, which is zero if that is rigid.
static Vector own_strain(const Surroundings *around, const Site *site) {
    const Vector foot = on_normal(site, 0), normal = vector_from(site->nearest.normal);
    const double step = NUDGE * site->cell;
    Vector strain = {0};
    for (int axis = 0; axis < around->block->dim; axis++) {
        const Vector ahead = surface_velocity(around, site, vector_add(foot, vector_along(axis, step)));
        const Vector behind = surface_velocity(around, site, vector_add(foot, vector_along(axis, -step)));
        const Vector slope = vector_scale(0.5 / step, vector_subtract(ahead, behind));
        strain = vector_add(vector_step(strain, normal.at[axis], slope), vector_along(axis, vector_dot(slope, normal)));
    }
    return strain;
}

static Vector obstacle_strain(const Surroundings *around, Vector point, const Field *velocity) {
    const Site site = site_by_obstacle(around, point);
    Vector strain = own_strain(around, &site);
    for (int c = 0; c < around->block->dim; c++)
        strain.at[c] = counted_once(around, strain.at[c]) + fit_excess(around, &site, velocity, c).linear;
    return vector_across(strain, vector_from(site.nearest.normal));
}

static double face_coordinate(const Lattice *lattice, int face) {
    return lattice->origin[face / 2] + (face % 2 ? lattice->length[face / 2] : 0);
}

// The slope from the wall to the first centre is the one that the fluid feels, and so is of second order.
static Vector face_strain(const Surroundings *around, Vector point, const Field *velocity, int face) {
    const Lattice *lattice = lattice_of(around);
    const int axis = face / 2;
    const double gap = lattice_width(lattice, axis, face % 2 ? lattice->cells[axis] - 1 : 0) / 2;
    point.at[axis] = face_coordinate(lattice, face);
    const Vector centre = vector_add(point, vector_along(axis, face % 2 ? -gap : gap));
    Vector strain = {0};
    for (int c = 0; c < lattice->dim; c++)
        if (c != axis)
            strain.at[c] = (read_grid(around, velocity, c, centre) - read_grid(around, velocity, c, point)) / gap;
    return strain;
}

bool site_face_has_shear(const Domain *domain, int face) {
    const int type = domain->boundaries[face].type;
    return domain_has_face(domain, face) && (type == BOUNDARY_WALL || type == BOUNDARY_STICKY);
}

Vector site_wall_strain(const Surroundings *around, Vector point, const Field *velocity) {
    double least = obstacles_nearest(around->obstacles, point.at).distance;
    int nearest_face = -1;
    for (int face = 0; face < FACE_COUNT; face++) {
        const double distance = fabs(point.at[face / 2] - face_coordinate(lattice_of(around), face));
        if (site_face_has_shear(&around->scene->domain, face) && distance < least) {
            least = distance;
            nearest_face = face;
        }
    }
    return nearest_face < 0 ? obstacle_strain(around, point, velocity)
                            : face_strain(around, point, velocity, nearest_face);
}
