#include "scene/scene.h"

#include "core/real.h"
#include "scene/materials.h"
#include "scene/movement.h"
#include "scene/space.h"

#include <math.h>
#include <string.h>

// Keeps every count of cells, and of their bytes, well inside 64 bits.
static const double MAX_CELLS = 1e15;

const char *face_name(int face) {
    static const char *const names[FACE_COUNT] = {"x_min", "x_max", "y_min", "y_max", "z_min", "z_max"};
    return names[face];
}

const char *axis_name(int index) {
    static const char *const names[] = {"x", "y", "z", NULL};
    return names[index];
}

static const char *boundary_type_name(int index) {
    static const char *const names[] = {
        [BOUNDARY_WALL] = "wall",     [BOUNDARY_SLIP] = "slip",       [BOUNDARY_STICKY] = "sticky",
        [BOUNDARY_INFLOW] = "inflow", [BOUNDARY_OUTFLOW] = "outflow", NULL};
    return names[index];
}

static const char *unless_it_sets_velocity(const void *section, const Option *option) {
    (void)option;
    const Boundary *boundary = section;
    return boundary->type == BOUNDARY_SLIP      ? "a slip wall does not drag the fluid, so it takes no velocity"
           : boundary->type == BOUNDARY_OUTFLOW ? "the fluid leaves an outflow as it arrives, so it takes no velocity"
                                                : NULL;
}

static const char *if_inflow(const void *section) {
    return ((const Boundary *)section)->type == BOUNDARY_INFLOW ? "an inflow needs its velocity" : NULL;
}

static const char *unless_outflow(const void *section, const Option *option) {
    (void)option;
    return ((const Boundary *)section)->type == BOUNDARY_OUTFLOW
               ? "scalars leave an outflow as they arrive, so it takes none"
               : NULL;
}

static const char *unless_it_rubs(const void *section, const Option *option) {
    (void)option;
    const Boundary *boundary = section;
    return boundary_is_open(boundary)        ? "particles leave through an open face, so it is made of nothing"
           : boundary->type == BOUNDARY_SLIP ? "a slip wall has no friction and no material; use type: wall"
                                             : NULL;
}

static const char HOLDS_FAST[] = "a sticky surface holds whatever touches it, so it takes no friction";

static const char *unless_it_lets_slide(const void *section, const Option *option) {
    return ((const Boundary *)section)->type == BOUNDARY_STICKY ? HOLDS_FAST : unless_it_rubs(section, option);
}

static const char *unless_obstacle_is_sticky(const void *section, const Option *option) {
    (void)option;
    return ((const Obstacle *)section)->surface.type ? HOLDS_FAST : NULL;
}

static const char MATERIAL_HELP[] = "What it is made of, from materials. If absent, whatever touches it.";
static const char FRICTION_HELP[] = "Coulomb's coefficient for all that touches it, in place of that of the materials.";

static const Option SCALAR_CONDITION_OPTIONS[] = {
    {"value", OPTION_FORMULA, offsetof(ScalarCondition, value), .help = "Its value there, in x, y, z and t."},
    {"flux", OPTION_FORMULA, offsetof(ScalarCondition, flux), .unit = "scalar*length/time",
     .help = "How much enters the fluid per area and time, in x, y, z and t."},
    {0},
};

static bool scalar_condition_finish(void *section, const char *key, int dim, Error *error) {
    (void)dim;
    const ScalarCondition *condition = section;
    return !condition->value != !condition->flux || error_at_key(error, key, "give either a value or a flux");
}

#define HOLDS_SCALAR_CONDITIONS                                                                                        \
    .table = SCALAR_CONDITION_OPTIONS, .item_size = sizeof(ScalarCondition), .shorthand = "value",                     \
    .finish = scalar_condition_finish

static const Option BOUNDARY_OPTIONS[] = {
    {"type", OPTION_CHOICE, offsetof(Boundary, type), "wall", .choice = boundary_type_name,
     .help =
         "The fluid sticks to a wall or sticky face, slides along a slip face, enters by an inflow and leaves by "
         "an outflow, where the pressure is 0. Particles stick to a sticky face, and leave by inflows and outflows."},
    {"velocity", OPTION_FORMULAS, offsetof(Boundary, velocity), "0", .unit = "length/time",
     .conflict = unless_it_sets_velocity, .demand = if_inflow,
     .help = "In x, y, z and t. An inflow needs it. A wall slides in its own plane, so the entry across it must be 0."},
    {"material", OPTION_NAME, offsetof(Boundary, material), .conflict = unless_it_rubs, .help = MATERIAL_HELP},
    {"friction", OPTION_NUMBER, offsetof(Boundary, friction), .range = AT_LEAST(0), .conflict = unless_it_lets_slide,
     .help = FRICTION_HELP},
    {"scalars", OPTION_NAMED, offsetof(Boundary, scalars), HOLDS_SCALAR_CONDITIONS, .conflict = unless_outflow,
     .help =
         "By scalar. One that is not named has no flux through a wall, and enters by an inflow at its initial value."},
    {0},
};

static const char *surface_type_name(int index) {
    static const char *const names[] = {"wall", "sticky", NULL};
    return names[index];
}

const Option OBSTACLE_OPTIONS[] = {
    {"shape", OPTION_INDIRECT, offsetof(Obstacle, shape), .required = true, HOLDS_SHAPES,
     .help = "The space that it fills."},
    {"motion", OPTION_INDIRECT, offsetof(Obstacle, motion), HOLDS_MOVEMENT,
     .help = "How it moves from where its shape is given."},
    {"type", OPTION_CHOICE, offsetof(Obstacle, surface.type), "wall", .choice = surface_type_name,
     .help = "The fluid sticks to either, and particles to a sticky one."},
    {"velocity", OPTION_FORMULAS, offsetof(Obstacle, surface.velocity), .unit = "length/time",
     .help = "How its surface slides, in x, y, z and t, on top of any motion."},
    {"material", OPTION_NAME, offsetof(Obstacle, surface.material), .help = MATERIAL_HELP},
    {"friction", OPTION_NUMBER, offsetof(Obstacle, surface.friction), .range = AT_LEAST(0),
     .conflict = unless_obstacle_is_sticky, .help = FRICTION_HELP},
    {"scalars", OPTION_NAMED, offsetof(Obstacle, surface.scalars), HOLDS_SCALAR_CONDITIONS,
     .help = "By scalar. One that is not named has no flux through the surface."},
    {0},
};

bool obstacle_finish(void *section, const char *key, int dim, Error *error) {
    (void)key, (void)error;
    Obstacle *obstacle = section;
    Boundary *surface = &obstacle->surface;
    surface->type = surface->type ? BOUNDARY_STICKY : BOUNDARY_WALL; // from its index among an obstacle's types
    bool slides = false;
    for (int axis = 0; axis < dim; axis++)
        slides |= surface->velocity[axis] && !expression_is_zero(surface->velocity[axis]);
    if (!slides)
        memset(surface->velocity, 0, sizeof surface->velocity);
    if (obstacle->motion && isnan(obstacle->motion->rotation.centre.at[0]))
        obstacle->motion->rotation.centre = obstacle->shape->centre;
    return true;
}

static const char *unless_sinh(const void *section, const Option *option) {
    (void)option;
    return isnan(((const AxisStretch *)section)->sinh) ? "only sinh is fine about a point" : NULL;
}

static const Option AXIS_STRETCH_OPTIONS[] = {
    {"tanh", OPTION_NUMBER, offsetof(AxisStretch, tanh), .range = {EXCLUSIVE, INCLUSIVE, 0, 10},
     .help = "Fine at both ends: faces lie at tanh(a s)/tanh(a), for s evenly spaced in [-1, 1]."},
    {"sinh", OPTION_NUMBER, offsetof(AxisStretch, sinh), .range = {EXCLUSIVE, INCLUSIVE, 0, 20},
     .help = "Fine about one point: the widest cell is about cosh(a) times the narrowest."},
    {"about", OPTION_NUMBER, offsetof(AxisStretch, about), .unit = "length", .conflict = unless_sinh,
     .help = "The coordinate where sinh is finest; the axis's low end if absent."},
    {0},
};

static bool axis_stretch_finish(void *section, const char *key, int dim, Error *error) {
    (void)dim;
    const AxisStretch *stretch = section;
    return !isnan(stretch->tanh) != !isnan(stretch->sinh) || error_at_key(error, key, "give either tanh or sinh");
}

#define STRETCHES(axis)                                                                                                \
    offsetof(Stretch, axes[axis]), .optional = true, .table = AXIS_STRETCH_OPTIONS, .finish = axis_stretch_finish

static const Option STRETCH_OPTIONS[] = {
    {"x", OPTION_SECTION, STRETCHES(0), .help = "The spacing along x."},
    {"y", OPTION_SECTION, STRETCHES(1), .help = "The spacing along y."},
    {"z", OPTION_SECTION, STRETCHES(2), .help = "The spacing along z."},
    {0},
};

bool domain_has_face(const Domain *domain, int face) {
    return face / 2 < domain->size.dim && !(domain->periodic & 1U << face / 2);
}

static const char *unless_face_is_missing(const void *section, const Option *option) {
    const Domain *domain = section;
    const int face = (int)((option->offset - offsetof(Domain, boundaries)) / sizeof(Boundary));
    if (domain_has_face(domain, face))
        return NULL;
    return face / 2 < domain->size.dim ? "this axis is in domain.periodic, so it has no boundary"
                                       : "a 2D case has no z faces";
}

#define FACE_OPTION(key, face, description)                                                                            \
    {                                                                                                                  \
        key, OPTION_SECTION, offsetof(Domain, boundaries[face]),                                                       \
            .table = BOUNDARY_OPTIONS, .conflict = unless_face_is_missing, .help = (description)                       \
    }

// These fill the Domain itself, so that a face can see which axes are periodic.
static const Option FACE_OPTIONS[] = {
    FACE_OPTION("x_min", 0, "The face at the low end of x."),
    FACE_OPTION("x_max", 1, "The face at the high end of x."),
    FACE_OPTION("y_min", 2, "The face at the low end of y."),
    FACE_OPTION("y_max", 3, "The face at the high end of y."),
    FACE_OPTION("z_min", 4, "The face at the low end of z."),
    FACE_OPTION("z_max", 5, "The face at the high end of z."),
    {0},
};

const Option DOMAIN_OPTIONS[] = {
    {"size", OPTION_SIZE, offsetof(Domain, size), .required = true, .range = FROM_TO(1e-12, 1e12), .unit = "length",
     .help = "The box's length along each axis. Two entries make the case 2D."},
    {"origin", OPTION_VECTOR, offsetof(Domain, origin), "0", .unit = "length", .help = "The box's lowest corner."},
    {"cells", OPTION_COUNTS, offsetof(Domain, cells), .range = FROM_TO(1, 1e8),
     .help = "The number of cells along each axis. Only a fluid, mpm and averages need them."},
    {"periodic", OPTION_CHOICES, offsetof(Domain, periodic), "[]", .choice = axis_name,
     .help = "The axes that wrap round."},
    {"stretch", OPTION_SECTION, offsetof(Domain, stretch), .optional = true, .table = STRETCH_OPTIONS,
     .help = "Uneven cells, by axis."},
    {"boundaries", OPTION_SECTION, 0, .table = FACE_OPTIONS,
     .help = "The faces of the axes that are not periodic. Each is a wall at rest unless it says otherwise."},
    {0},
};

static Stretching domain_stretching(const Domain *domain, int axis) {
    const AxisStretch *stretch = &domain->stretch.axes[axis];
    if (!stretch->enabled)
        return (Stretching){STRETCH_NONE};
    if (!isnan(stretch->tanh))
        return stretch_towards_ends(stretch->tanh);
    const double share = (stretch->about - domain->origin[axis]) / domain->size.length[axis];
    return stretch_towards_point(stretch->sinh, isnan(share) ? 0 : fmin(fmax(share, 0), 1));
}

Lattice domain_lattice(const Domain *domain) {
    Lattice lattice = {.dim = domain->size.dim, .cells = {1, 1, 1}};
    for (int axis = 0; axis < lattice.dim; axis++) {
        lattice.cells[axis] = domain_cells(domain, axis);
        lattice.origin[axis] = domain->origin[axis];
        lattice.spacing[axis] = domain->size.length[axis] / (double)lattice.cells[axis];
        lattice.length[axis] = domain->size.length[axis];
        lattice.stretch[axis] = domain_stretching(domain, axis);
        lattice.periodic[axis] = domain->periodic & 1U << axis;
    }
    return lattice;
}

static bool validate_stretch(const Domain *domain, int axis, Error *error) {
    const AxisStretch *stretch = &domain->stretch.axes[axis];
    const Text key = text_format("domain.stretch.%s", axis_name(axis));
    if (!stretch->enabled)
        return true;
    if (axis >= domain->size.dim)
        return error_at_key(error, key.text, "a 2D case has no z axis");
    const double low = domain->origin[axis], high = low + domain->size.length[axis], slack = 1e-12 * (high - low);
    if (stretch->about < low - slack || stretch->about > high + slack)
        return error_at_key(error, text_format("%s.about", key.text).text,
                            "must lie in the domain, from %.15g to %.15g", low, high);
    const Lattice lattice = domain_lattice(domain);
    return 1e-3 * lattice_narrowest(&lattice, axis) > DBL_EPSILON * fmax(fabs(low), fabs(high)) ||
           error_at_key(error, key.text, "makes cells too narrow for coordinates to tell them apart");
}

static bool validate_face(const Boundary *boundary, int face, Error *error) {
    const Expression *across = boundary->velocity[face / 2];
    if (boundary->type != BOUNDARY_INFLOW)
        return !across || expression_is_zero(across) ||
               error_at_key(error, expression_key(across),
                            "a wall slides in its own plane, so the %s entry must be 0; fluid enters by type: inflow",
                            axis_name(face / 2));
    const ScalarCondition *conditions = boundary->scalars.items;
    for (int i = 0; i < boundary->scalars.count; i++)
        if (conditions[i].flux)
            return error_at_key(error, expression_key(conditions[i].flux),
                                "an inflow carries a scalar in at a value, so it takes no flux");
    return true;
}

// An obstacle's name starts those of its monitors.
static bool is_reserved(const char *name) {
    for (int face = 0; face < FACE_COUNT; face++)
        if (strcmp(name, face_name(face)) == 0)
            return true;
    return strcmp(name, "fluid") == 0 || strcmp(name, "pressure") == 0;
}

bool obstacle_check(const Obstacle *obstacle, const Domain *domain, Error *error) {
    return shape_validate(obstacle->shape, domain_bounds(domain), error) &&
           (!obstacle->motion || movement_at(obstacle->motion, 0, domain_space(domain).size, &(Kinematics){0}, error));
}

static bool validate_obstacle(const Scene *scene, int index, Error *error) {
    const Obstacle *obstacle = (const Obstacle *)scene->obstacles.items + index;
    const char *name = scene->obstacles.names[index];
    if (is_reserved(name))
        return error_at_key(error, text_format("obstacles.%s", name).text,
                            "'%s' already names monitors; choose another name", name);
    return obstacle_check(obstacle, &scene->domain, error);
}

bool scene_validate(const Scene *scene, Error *error) {
    const Domain *domain = &scene->domain;
    const Lattice lattice = domain_lattice(domain);
    if (domain->periodic >> lattice.dim)
        return error_at_key(error, "domain.periodic", "a 2D case has no z axis");
    if (lattice_cell_count(&lattice) > MAX_CELLS)
        return error_at_key(error, "domain.cells", "a grid has at most %g cells", MAX_CELLS);
    for (int axis = 0; axis < lattice.dim; axis++)
        if (fabs(lattice.origin[axis]) * DBL_EPSILON > 1e-3 * lattice.spacing[axis])
            return error_at_key(error, "domain.origin", "is too far from zero for coordinates to tell the cells apart");
    for (int axis = 0; axis < lattice.dim; axis++)
        if (scene->gravity[axis] && expression_variables(scene->gravity[axis]) & USES_SPACE)
            return error_at_key(error, "gravity", "is the same everywhere, so it may use t but not x, y or z");
    for (int axis = 0; axis < 3; axis++)
        if (!validate_stretch(domain, axis, error))
            return false;
    for (int face = 0; face < FACE_COUNT; face++)
        if (!validate_face(&domain->boundaries[face], face, error))
            return false;
    for (int i = 0; i < scene->obstacles.count; i++)
        if (!validate_obstacle(scene, i, error))
            return false;
    return materials_validate(scene, error);
}

void scene_destroy(Scene *scene) {
    Obstacle *obstacles = scene->obstacles.items;
    for (int i = 0; i < scene->obstacles.count; i++) {
        shape_destroy(obstacles[i].shape);
        movement_destroy(obstacles[i].motion);
    }
}
