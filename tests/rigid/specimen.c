#include "rigid/specimen.h"

#include "io/case/settings.h"
#include "scene/scene.h"
#include "scene/stage.h"
#include "support/support.h"

#include <stdlib.h>
#include <string.h>

#ifdef SLURRY_HULLS
#define MESHES                                                                                                         \
    "mesh: {file: corner.obj, scale: [2, 1.5, 1], rotation: [10, 20, 30]}", "mesh: prism.obj", "mesh: egg.obj",
#else
#define MESHES
#endif

const char *const *specimen_shapes(int dim) {
    static const char *const flat[] = {"sphere: {radius: 0.5, center: [1, 2]}",
                                       "box: {size: [1, 1]}",
                                       "cylinder: {axis: [1, 2], radius: 0.2, length: 3}",
                                       "capsule: {axis: [-1, 1], radius: 0.3, length: 1}",
                                       "cone: {base: [0, 0], tip: [1, 1], radius: 0.5}",
                                       "cone: {base: [1, 0], tip: [0, 0], radius: 0.4, tip_radius: 0.8}",
                                       NULL};
    static const char *const solid[] = {"sphere: {radius: 0.5, center: [1, 2, 3]}",
                                        "box: {size: [1, 1, 1]}",
                                        "box: {min: [0, 0, 0], max: [1, 3, 0.4]}",
                                        "capsule: {axis: [-1, 1, 2], radius: 0.3, length: 1}",
                                        "cylinder: {radius: 0.4, length: 1.5}",
                                        "cylinder: {axis: [1, 2, 3], radius: 1, length: 0.3}",
                                        "cone: {base: [0, 0, 0], tip: [1, 1, 0], radius: 0.6}",
                                        "cone: {base: [0, 0, 1], tip: [0, 0, 0], radius: 0.4, tip_radius: 0.8}",
                                        MESHES NULL};
    return dim == 2 ? flat : solid;
}

// Rings about z, from the lowest up, and a fan of triangles over each end.
static void print_rings(Buffer *text, int sides, int rings, double bulge) {
    for (int ring = 0; ring < rings; ring++)
        for (int side = 0; side < sides; side++) {
            const double height = 2.0 * ring / (rings - 1) - 1, radius = 0.5 * sqrt(1 - bulge * height * height);
            const double angle = 2 * M_PI * side / sides;
            buffer_print(text, "v %.9g %.9g %.9g\n", radius * cos(angle), 0.8 * radius * sin(angle), 0.7 * height);
        }
    const int top = sides * (rings - 1);
    for (int k = 0; k < top; k++) {
        const int next = k - k % sides + (k + 1) % sides;
        buffer_print(text, "f %d %d %d %d\n", k + 1, next + 1, next + sides + 1, k + sides + 1);
    }
    for (int k = 2; k < sides; k++)
        buffer_print(text, "f 1 %d %d\nf %d %d %d\n", k + 1, k, top + 1, top + k, top + k + 1);
}

static bool read_mesh(void *arena, Node *node, const char *key, InputFile *file, Error *error) {
    (void)key, (void)error;
    Buffer text = {0};
    if (strstr(node->text, "corner.obj"))
        buffer_print(&text, "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n");
    else if (strstr(node->text, "cube.obj"))
        buffer_print(&text, "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nv 0 0 1\nv 1 0 1\nv 1 1 1\nv 0 1 1\n"
                            "f 1 4 3 2\nf 1 2 6 5\nf 2 3 7 6\nf 3 4 8 7\nf 4 1 5 8\n");
    else if (strstr(node->text, "sheet.obj"))
        buffer_print(&text, "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nf 1 2 3 4\n");
    else if (strstr(node->text, "prism.obj"))
        print_rings(&text, 40, 2, 0);
    else
        print_rings(&text, 19, 14, 0.95);
    *file = (InputFile){node->text, arena_copy_text(arena, text.bytes), text.length};
    free(text.bytes);
    return true;
}

typedef struct {
    Domain domain;
    Shape *shape;
} Settings;

static const Option OPTIONS[] = {
    {"domain", OPTION_SECTION, offsetof(Settings, domain), .table = DOMAIN_OPTIONS},
    {"shape", OPTION_INDIRECT, offsetof(Settings, shape), HOLDS_BODY_SHAPE},
    {0},
};

Specimen *specimen_try(int dim, const char *shape) {
    Specimen *specimen = ALLOCATE(Specimen, 1);
    Arena *arena = &specimen->arena;
    Error *error = &specimen->error;
    Buffer text = {0};
    Settings settings = {0};
    describe_case("%s", shape);
    buffer_print(&text, "domain: {%s}\nshape: {%s}\n", dim == 2 ? SQUARE : CUBE, shape);
    specimen->scope = scope_create();
    Node *root = document_parse(arena, text.bytes, text.length, "case", true, error);
    if (root &&
        settings_read(root, (FileSource){"", read_mesh, arena}, OPTIONS, &settings, arena, specimen->scope, error))
        convex_create(&specimen->convex, settings.shape, "shape", dim, error);
    specimen->shape = settings.shape;
    free(text.bytes);
    return specimen;
}

Specimen *specimen_create(int dim, const char *shape) {
    Specimen *specimen = specimen_try(dim, shape);
    CHECK(specimen->error.status == STATUS_OK, "%s: %s", specimen->error.key, specimen->error.message);
    return specimen;
}

void specimen_destroy(Specimen *specimen) {
    convex_destroy(&specimen->convex);
    shape_destroy(specimen->shape);
    scope_destroy(specimen->scope);
    arena_free(&specimen->arena);
    free(specimen);
}

double specimen_distance(const Specimen *specimen, const Frame *frame, Vector point) {
    const Convex *convex = &specimen->convex;
    const Vector own = frame_inward(frame, vector_subtract(point, frame->centre));
    const Space space = {convex->dim, 16, 1e-9, 1e-3, EVERYWHERE};
    return shape_sample(specimen->shape, &space, vector_add(convex->centre, quaternion_turn(convex->principal, own)),
                        INFINITY)
        .distance;
}

Vector scattered_direction(int dim, int index) {
    return vector_unit(scattered_point(dim, index, 1));
}

Quaternion scattered_turn(int dim, int index) {
    return quaternion_about(dim == 2 ? vector_along(2, 1) : scattered_direction(3, -index - 1),
                            M_PI * scramble(7919 * (int64_t)index + 5));
}
