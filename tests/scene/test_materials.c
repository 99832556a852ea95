#include "scene/materials.h"
#include "scene/stage.h"
#include "scene/surfaces.h"
#include "support/support.h"

#include <string.h>

#define DISC "shape: {sphere: {radius: 1}}"

static Stage *create_stage(void) {
    return stage_with_sections(
        SQUARE ", boundaries: {x_max: {material: steel}, y_min: {type: slip}, y_max: {type: sticky}}",
        "belt: {" DISC ", material: rubber}, ice: {" DISC ", material: steel, friction: 0.05}",
        "materials:\n"
        "  glass: {youngs_modulus: 7, poisson_ratio: 0.2, friction: 0.4, restitution: 0.9, rolling_friction: 0.1}\n"
        "  steel: {youngs_modulus: 20, friction: 0.1, restitution: 0.4}\n"
        "  rubber: {friction: 0.9, restitution: 0.1}\n"
        "material_pairs: [{materials: [rubber, glass], friction: 1.5}]");
}

static const Material *find(const Stage *stage, const char *name) {
    return materials_find(&stage->scene, name, "key", &(Error){0});
}

static void check_pairing(Pairing pairing, double friction, double restitution, double rolling_friction) {
    CHECK_NEAR(pairing.friction, friction, 1e-15);
    CHECK_NEAR(pairing.restitution, restitution, 1e-15);
    CHECK_NEAR(pairing.rolling_friction, rolling_friction, 1e-15);
}

TEST(two_materials_meet_alike_in_either_order) {
    Stage *stage = create_stage();
    const Material *glass = find(stage, "glass"), *steel = find(stage, "steel"), *rubber = find(stage, "rubber");
    check_pairing(materials_pair(&stage->scene, glass, steel), 0.2, 0.6, 0.1);
    check_pairing(materials_pair(&stage->scene, steel, glass), 0.2, 0.6, 0.1);
    check_pairing(materials_pair(&stage->scene, glass, rubber), 1.5, 0.3, 0.1);
    check_pairing(materials_pair(&stage->scene, rubber, glass), 1.5, 0.3, 0.1);
    CHECK(isnan(materials_pair(&stage->scene, steel, rubber).rolling_friction), "neither gives it");
    stage_destroy(stage);
}

static Pairing glass_on(const Stage *stage, int surface) {
    return materials_pair_with_surface(&stage->scene, find(stage, "glass"), scene_surface(&stage->scene, surface));
}

TEST(surface_is_made_of_its_material_or_of_what_touches_it) {
    Stage *stage = create_stage();
    check_pairing(glass_on(stage, 0), 0.4, 0.9, 0.1);
    check_pairing(glass_on(stage, 1), 0.2, 0.6, 0.1);
    check_pairing(glass_on(stage, 2), 0, 0.9, 0);
    CHECK(isinf(glass_on(stage, 3).friction), "a sticky face lets it slip");
    check_pairing(glass_on(stage, FACE_COUNT), 1.5, 0.3, 0.1);
    check_pairing(glass_on(stage, FACE_COUNT + 1), 0.05, 0.6, 0.1);
    CHECK_NEAR(glass_on(stage, 0).other.youngs_modulus, 7, 0);
    CHECK_NEAR(glass_on(stage, 1).other.youngs_modulus, 20, 0);
    CHECK_NEAR(glass_on(stage, 1).other.poisson_ratio, 0.2, 0);
    CHECK_NEAR(materials_pair_with_surface(&stage->scene, NULL, scene_surface(&stage->scene, 1)).restitution, 0.4, 0);
    stage_destroy(stage);
}

TEST(continuum_has_friction_unless_it_is_a_liquid) {
    Stage *stage = stage_with_sections(SQUARE ", boundaries: {x_max: {material: steel}, y_min: {friction: 0.2}}", "",
                                       "materials:\n"
                                       "  steel: {friction: 0.25}\n"
                                       "  jelly: {youngs_modulus: 1}\n"
                                       "  sand: {model: drucker_prager, friction_angle: 45}\n"
                                       "  water: {model: liquid}");
    const char *const names[] = {"jelly", "sand", "water"};
    const double expected[][3] = {{0.5, 0.25, 0.2}, {1, 0.5, 0.2}, {0, 0, 0.2}}; // by face
    const Scene *scene = &stage->scene;
    for (int i = 0; i < LENGTH(names); i++)
        for (int face = 0; face < 3; face++)
            CHECK_NEAR(materials_continuum_friction(scene, find(stage, names[i]), scene_surface(scene, face)),
                       expected[i][face], 1e-15);
    stage_destroy(stage);
}

TEST(misspelt_name_is_refused_with_the_right_one) {
    Stage *stage = create_stage();
    Error error = {0};
    CHECK(!materials_find(&stage->scene, "stell", "some.key", &error), "found");
    CHECK(strcmp(error.key, "some.key") == 0 && strstr(error.message, "'steel'"), "%s", error.message);
    stage_destroy(stage);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_materials_meet_alike_in_either_order),
        cmocka_unit_test(surface_is_made_of_its_material_or_of_what_touches_it),
        cmocka_unit_test(continuum_has_friction_unless_it_is_a_liquid),
        cmocka_unit_test(misspelt_name_is_refused_with_the_right_one),
    };
    support_start();
    return support_finish(cmocka_run_group_tests(tests, NULL, NULL));
}
