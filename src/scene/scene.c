#include "scene/scene.h"

#include "core/real.h"

#include <math.h>
#include <string.h>

// Keeps every count of cells, and of their bytes, well inside 64 bits.
static const double MAX_CELLS = 1e15;

const char *face_name(int face) {
    static const char *const names[FACE_COUNT] = {"x_min", "x_max", "y_min", "y_max", "z_min", "z_max"};
    return names[face];
}

static const char *axis_name(int index) {
    static const char *const names[] = {"x", "y", "z", NULL};
    return names[index];
}

static const char *boundary_type_name(int index) {
    static const char *const names[] = {
        [BOUNDARY_WALL] = "wall", [BOUNDARY_SLIP] = "slip", [BOUNDARY_STICKY] = "sticky", NULL};
    return names[index];
}

static const char *unless_slip(const void *section, const Option *option) {
    (void)option;
    const Boundary *boundary = section;
    return boundary->type == BOUNDARY_SLIP ? "a slip wall does not drag the fluid, so it takes no velocity" : NULL;
}

static const Option BOUNDARY_OPTIONS[] = {
    {"type", OPTION_CHOICE, offsetof(Boundary, type), "wall", .choice = boundary_type_name,
     .help = "The fluid sticks to a wall or sticky face, and slides along a slip face."},
    {"velocity", OPTION_FORMULAS, offsetof(Boundary, velocity), "0", .unit = "length/time", .conflict = unless_slip,
     .help = "How the wall slides in its own plane, in x, y, z and t; the entry across it must be 0."},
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
    {"cells", OPTION_COUNTS, offsetof(Domain, cells), .required = true, .range = FROM_TO(1, 1e8),
     .help = "The number of cells along each axis."},
    {"periodic", OPTION_CHOICES, offsetof(Domain, periodic), "[]", .choice = axis_name,
     .help = "The axes that wrap round."},
    {"boundaries", OPTION_SECTION, 0, .table = FACE_OPTIONS,
     .help = "The faces of the axes that are not periodic. Each is a wall at rest unless it says otherwise."},
    {0},
};

Lattice domain_lattice(const Domain *domain) {
    Lattice lattice = {.dim = domain->size.dim, .cells = {1, 1, 1}};
    for (int axis = 0; axis < lattice.dim; axis++) {
        lattice.cells[axis] = domain->cells[axis];
        lattice.origin[axis] = domain->origin[axis];
        lattice.spacing[axis] = domain->size.length[axis] / (double)domain->cells[axis];
        lattice.length[axis] = domain->size.length[axis];
        lattice.periodic[axis] = domain->periodic & 1U << axis;
    }
    return lattice;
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
    for (int face = 0; face < FACE_COUNT; face++) {
        const Expression *across = domain->boundaries[face].velocity[face / 2];
        if (across && !expression_is_zero(across))
            return error_at_key(error, expression_key(across),
                                "a wall slides in its own plane, so the %s entry must be 0", axis_name(face / 2));
    }
    return true;
}
