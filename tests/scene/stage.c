#include "scene/stage.h"

#include "io/case/settings.h"
#include "scene/materials.h"
#include "support/support.h"

#include <stdlib.h>

static const Option OPTIONS[] = {
    {"domain", OPTION_SECTION, offsetof(Scene, domain), .table = DOMAIN_OPTIONS},
    {"obstacles", OPTION_NAMED, offsetof(Scene, obstacles), .table = OBSTACLE_OPTIONS, .item_size = sizeof(Obstacle),
     .finish = obstacle_finish},
    {"materials", OPTION_NAMED, offsetof(Scene, materials), .table = MATERIAL_OPTIONS, .item_size = sizeof(Material)},
    {"material_pairs", OPTION_LIST, offsetof(Scene, material_pairs), .table = MATERIAL_PAIR_OPTIONS,
     .item_size = sizeof(MaterialPair)},
    {0},
};

static bool read_cube(void *context, Node *node, const char *key, InputFile *file, Error *error) {
    (void)context, (void)key, (void)error;
    static const char cube[] = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nv 0 0 1\nv 1 0 1\nv 1 1 1\nv 0 1 1\n"
                               "f 1 4 3 2\nf 5 6 7 8\nf 1 2 6 5\nf 2 3 7 6\nf 3 4 8 7\nf 4 1 5 8\n";
    *file = (InputFile){node->text, cube, sizeof cube - 1};
    return true;
}

Stage *stage_with_sections(const char *domain, const char *obstacles, const char *sections) {
    Stage *stage = ALLOCATE(Stage, 1);
    Buffer text = {0};
    Error error = {0};
    describe_case("%.300s", obstacles);
    buffer_print(&text, "domain: {%s}\nobstacles: {%s}\n%s\n", domain, obstacles, sections);
    stage->scope = scope_create();
    Node *root = document_parse(&stage->arena, text.bytes, text.length, "case", true, &error);
    CHECK(root &&
              settings_read(root, (FileSource){"", read_cube}, OPTIONS, &stage->scene, &stage->arena, stage->scope,
                            &error) &&
              scene_validate(&stage->scene, &error),
          "%s: %s", error.key, error.message);
    stage->obstacles = obstacles_create(&stage->scene);
    free(text.bytes);
    return stage;
}

Stage *stage_create(const char *domain, const char *obstacles) {
    return stage_with_sections(domain, obstacles, "");
}

Stage *stage_of_shape(const char *domain, const char *shape) {
    return stage_create(domain, path_format("body: {shape: {%s}}", shape).text);
}

void stage_destroy(Stage *stage) {
    obstacles_destroy(stage->obstacles);
    scene_destroy(&stage->scene);
    scope_destroy(stage->scope);
    arena_free(&stage->arena);
    free(stage);
}

Nearest stage_nearest(const Stage *stage, Vector point) {
    return obstacles_nearest(stage->obstacles, point.at);
}

void stage_move(Stage *stage, double time) {
    Error error = {0};
    CHECK(obstacles_move(stage->obstacles, time, &error), "%s", error.message);
}

Vector scattered_point(int dim, int index, double reach) {
    Vector point = {0};
    for (int axis = 0; axis < dim; axis++)
        point.at[axis] = reach * scramble(3 * index + axis);
    return point;
}

void check_vector(const double found[3], Vector expected, double tolerance) {
    for (int axis = 0; axis < 3; axis++)
        CHECK_NEAR(found[axis], expected.at[axis], tolerance);
}
