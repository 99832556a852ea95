#include "mpm/materials/response.h"
#include "support/support.h"

#include <math.h>
#include <string.h>

#define YOUNG 1e4
#define POISSON 0.3
#define SOLID .density = 2, .youngs_modulus = YOUNG, .poisson_ratio = POISSON

static const double MU = YOUNG / (2 * (1 + POISSON)), LAMBDA = YOUNG * POISSON / ((1 + POISSON) * (1 - 2 * POISSON));
static const double BULK = YOUNG / (3 * (1 - 2 * POISSON));

// None of these yields at the strains of the elastic tests, but the liquid, which bears no tension.
static const Material STRONG[] = {
    {SOLID, .model = MATERIAL_NEO_HOOKEAN},
    {SOLID, .model = MATERIAL_COROTATED},
    {SOLID, .model = MATERIAL_VON_MISES, .yield_stress = 1e3 * YOUNG},
    {SOLID, .model = MATERIAL_DRUCKER_PRAGER, .friction_angle = 30, .cohesion = 1e3 * YOUNG},
    {SOLID, .model = MATERIAL_SNOW, .critical_compression = 0.99, .critical_stretch = 99, .hardening = 10},
    {.density = 2, .model = MATERIAL_LIQUID, .bulk_modulus = YOUNG},
};

static const Material METAL = {SOLID, .model = MATERIAL_VON_MISES, .yield_stress = 50, .hardening = 400};
static const Material SAND = {SOLID, .model = MATERIAL_DRUCKER_PRAGER, .friction_angle = 30};
static const Material SNOW = {SOLID, .model = MATERIAL_SNOW, .critical_compression = 0.025, .critical_stretch = 0.0075,
                              .hardening = 10};
static const Material SYRUP = {.density = 2, .model = MATERIAL_LIQUID, .bulk_modulus = YOUNG, .kinematic_viscosity = 3};
static const Material *const WEAK[] = {&STRONG[0], &STRONG[1], &METAL, &SAND, &SNOW, &SYRUP};

typedef struct {
    double at[3][3];
} Matrix;

static Wide everywhere(double value) {
    return wide_fill((real)value);
}

static Matter at_rest(void) {
    return (Matter){.volume_ratio = everywhere(1)};
}

// The symmetric tensor with these principal values, on axes that the key turns at random.
static Matrix turned(int dim, int key, const double values[3]) {
    Matrix m = {{{values[0]}, {0, values[1]}, {0, 0, values[2]}}};
    for (int turn = 0; key && turn < (dim == 2 ? 1 : 3); turn++) {
        const double angle = M_PI * scramble(3 * key + turn), c = cos(angle), s = sin(angle);
        const int p = turn, q = (turn + 1) % 3;
        for (int side = 0; side < 2; side++)
            for (int k = 0; k < 3; k++) {
                double *a = side ? &m.at[k][p] : &m.at[p][k], *b = side ? &m.at[k][q] : &m.at[q][k];
                const double first = c * *a - s * *b;
                *b = s * *a + c * *b;
                *a = first;
            }
    }
    return m;
}

// Applies the deformation I + change to every lane, and has the material answer.
static Matter deformed(const Response *response, Matter matter, Matrix change) {
    double(*g)[3] = change.at, volume = 0;
    const Matter before = matter;
    for (int i = 0; i < 3; i++)
        for (int j = i; j < 3; j++) {
            double strain = g[i][j] + g[j][i];
            for (int k = 0; k < 3; k++) {
                strain += g[i][k] * g[j][k];
                for (int l = 0; l < 3; l++)
                    strain += ((i == k) + g[i][k]) * before.strain[tensor_index(k, l)][0] * ((j == l) + g[j][l]);
            }
            matter.strain[tensor_index(i, j)] = everywhere(strain);
        }
    for (int i = 0; i < 3; i++)
        g[i][i] += 1;
    for (int i = 0; i < 3; i++)
        volume += g[0][i] * (g[1][(i + 1) % 3] * g[2][(i + 2) % 3] - g[1][(i + 2) % 3] * g[2][(i + 1) % 3]);
    matter.volume_ratio *= (real)volume;
    response->respond(response, &matter, 1);
    return matter;
}

// By logarithmic strains along turned axes.
static Matter stretched(const Response *response, Matter matter, int key, double x, double y, double z) {
    return deformed(response, matter, turned(response->dim, key, (double[]){expm1(x), expm1(y), expm1(z)}));
}

static double cauchy(const Matter *matter, int component) {
    return matter->stress[component][0] / matter->volume_ratio[0];
}

static double pressure(const Matter *matter) {
    return -(cauchy(matter, XX) + cauchy(matter, YY) + cauchy(matter, ZZ)) / 3;
}

static void check_tensor(const Wide found[TENSOR], Matrix expected, double tolerance) {
    for (int i = 0; i < 3; i++)
        for (int j = i; j < 3; j++)
            CHECK_NEAR(found[tensor_index(i, j)][0], expected.at[i][j], tolerance);
}

// Returns the energy, at the logarithmic strains h.
static double closed_form(int model, const double h[3], double stress[3]) {
    const double volume = h[0] + h[1] + h[2], squeeze = fmin(volume, 0);
    const bool is_corotated = model == MATERIAL_COROTATED || model == MATERIAL_SNOW;
    const double swelling = is_corotated ? expm1(volume) : volume;
    double energy = LAMBDA / 2 * swelling * swelling;
    for (int i = 0; i < 3; i++)
        if (model == MATERIAL_LIQUID) {
            stress[i] = YOUNG * squeeze;
            energy = YOUNG / 2 * squeeze * squeeze;
        } else if (model == MATERIAL_NEO_HOOKEAN) {
            stress[i] = MU * expm1(2 * h[i]) + LAMBDA * volume;
            energy += MU * (double)(expm1l(2 * h[i]) / 2 - h[i]);
        } else if (is_corotated) {
            stress[i] = 2 * MU * exp(h[i]) * expm1(h[i]) + LAMBDA * exp(volume) * swelling;
            energy += MU * expm1(h[i]) * expm1(h[i]);
        } else {
            stress[i] = 2 * MU * h[i] + LAMBDA * volume;
            energy += MU * h[i] * h[i];
        }
    return energy;
}

static void check_closed_form(const Material *material, int dim, int key, const double shape[3], double size) {
    describe_case("model %d in %dD, axes %d, strains %g times %g, %g, %g", material->model, dim, key, size, shape[0],
                  shape[1], shape[2]);
    const Response response = response_create(material, dim);
    const double h[3] = {size * shape[0], size * shape[1], dim == 3 ? size * shape[2] : 0};
    const Matter matter = stretched(&response, at_rest(), key, h[0], h[1], h[2]);
    double stress[3];
    const double energy = closed_form(material->model, h, stress);
    const double scale = YOUNG * fabs(size) + fabs(stress[0]) + fabs(stress[1]);
    check_tensor(matter.stress, turned(dim, key, stress), 30 * REAL_EPSILON * scale);
    CHECK_NEAR(matter.energy[0], energy, (REAL_BYTES == 4 ? 1e-4 : 1e-8) * scale * fabs(size));
    CHECK_NEAR(matter.plastic_strain[0], 0, 0);
}

// Equal and nearly equal principal values are what an eigen-solver finds hard.
TEST(stress_has_its_closed_form_to_round_off_on_any_axes) {
    const double shapes[][3] = {{1, 0.3, -0.6}, {1, -1, 0},   {1, 1, 1},        {1, 0, 0},         {1, 1, -0.5},
                                {1, 0.9999, 0}, {1, 1e-8, 0}, {1, 1 - 1e-6, 1}, {0.999, 1, 1.001}, {0, 0, 0}};
    const double sizes[] = {1e-7, -1e-7, 1e-4, -1e-2, 0.1, 0.5, -0.5};
    for (int dim = 2; dim <= 3; dim++)
        for (int m = 0; m < LENGTH(STRONG); m++)
            for (int shape = 0; shape < LENGTH(shapes); shape++)
                for (int size = 0; size < LENGTH(sizes); size++)
                    for (int key = 0; key < 20; key++)
                        check_closed_form(&STRONG[m], dim, key, shapes[shape], sizes[size]);
}

static void unit_vector(int dim, int key, double vector[3]) {
    for (int i = 0; i < 3; i++)
        vector[i] = i < dim ? scramble(1000 + 3 * key + i) : 0;
    const double length = hypot(hypot(vector[0], vector[1]), vector[2]);
    for (int i = 0; i < 3; i++)
        vector[i] /= length;
}

// Under a plane wave along n that moves the body by t along a. Returns the energy's derivative in t, from the stress.
static double wave(const Response *response, Matter matter, const double a[3], const double n[3], double t,
                   double *energy) {
    Matrix change;
    for (int i = 0; i < 9; i++)
        change.at[i / 3][i % 3] = t * a[i / 3] * n[i % 3];
    matter = deformed(response, matter, change);
    double traction = 0;
    for (int i = 0; i < 9; i++)
        traction += a[i / 3] * matter.stress[tensor_index(i / 3, i % 3)][0] * n[i % 3];
    *energy = matter.energy[0];
    return traction / (1 + t * (a[0] * n[0] + a[1] * n[1] + a[2] * n[2]));
}

static void check_derivatives(const Material *material, int dim, int key) {
    describe_case("model %d in %dD, state %d", material->model, dim, key);
    const Response response = response_create(material, dim);
    const double step = cbrt(REAL_EPSILON), tolerance = 30 * step * step * YOUNG;
    const Matter matter = stretched(&response, at_rest(), key, 0.3 * scramble(-3LL * key), 0.3 * scramble(1 - 3 * key),
                                    dim == 3 ? 0.3 * scramble(2 - 3 * key) : 0);
    double a[3], n[3], ahead, behind, here;
    unit_vector(dim, key, n);
    unit_vector(dim, key % 2 ? key : -key, a);
    const double stiffness =
        (wave(&response, matter, a, n, step, &ahead) - wave(&response, matter, a, n, -step, &behind)) / (2 * step);
    const bool is_at_kink = material->model == MATERIAL_LIQUID && matter.memory[0] > -step;
    CHECK_NEAR(wave(&response, matter, a, n, 0, &here), (ahead - behind) / (2 * step),
               is_at_kink ? step * YOUNG : tolerance);
    CHECK(stiffness <= matter.modulus[0] + tolerance, "a wave has %g, above %g", stiffness, (double)matter.modulus[0]);
}

TEST(stress_is_the_slope_of_the_energy_and_no_wave_outruns_the_modulus) {
    for (int dim = 2; dim <= 3; dim++)
        for (int m = 0; m < LENGTH(STRONG); m++)
            for (int key = 1; key < 300; key++)
                check_derivatives(&STRONG[m], dim, key);
}

TEST(modulus_at_rest_is_that_of_sound) {
    for (int m = 0; m < LENGTH(WEAK); m++) {
        const Response response = response_create(WEAK[m], 3);
        const double expected = WEAK[m] == &SYRUP ? YOUNG : LAMBDA + 2 * MU;
        CHECK_NEAR(response.modulus, expected, 4 * REAL_EPSILON * expected);
        CHECK_NEAR(stretched(&response, at_rest(), 0, 0, 0, 0).modulus[0], expected, 4 * REAL_EPSILON * expected);
    }
}

TEST(flow_is_the_same_on_turned_axes) {
    for (int dim = 2; dim <= 3; dim++)
        for (int m = 0; m < LENGTH(WEAK); m++) {
            describe_case("model %d in %dD", WEAK[m]->model, dim);
            const Response response = response_create(WEAK[m], dim);
            Matter plain = at_rest(), other = at_rest();
            for (int step = 0; step < 10; step++) {
                plain = stretched(&response, plain, 0, -0.01, 0.007, dim == 3 ? 0.002 : 0);
                other = stretched(&response, other, 7, -0.01, 0.007, dim == 3 ? 0.002 : 0);
            }
            const double stress[3] = {plain.stress[XX][0], plain.stress[YY][0], plain.stress[ZZ][0]};
            check_tensor(other.stress, turned(dim, 7, stress), 10 * REAL_EPSILON * YOUNG);
            CHECK_NEAR(other.plastic_strain[0], plain.plastic_strain[0], 10 * REAL_EPSILON);
        }
}

// Strains along x, while the sides bear a set pressure. In 2D, z is held instead.
static Matter loaded(const Response *response, Matter matter, double strain, double confinement) {
    double low = -0.1, high = 0.1;
    Matter tried = matter;
    for (int halving = 0; halving < 45; halving++) {
        const double sideways = (low + high) / 2;
        tried = stretched(response, matter, 0, strain, sideways, response->dim == 3 ? sideways : 0);
        *(cauchy(&tried, YY) < -confinement ? &low : &high) = sideways;
    }
    return tried;
}

TEST(bar_of_metal_yields_hardens_and_unloads_elastically) {
    const Response response = response_create(&METAL, 3);
    Matter bar = loaded(&response, at_rest(), 0.997 * METAL.yield_stress / YOUNG, 0);
    CHECK_NEAR(bar.plastic_strain[0], 0, 0);
    double strain = 0.997 * METAL.yield_stress / YOUNG;
    for (int step = 0; step < 50; step++) {
        bar = loaded(&response, bar, 0.004, 0);
        strain += 0.004;
        const double plastic = strain - bar.stress[XX][0] / YOUNG;
        CHECK_NEAR(bar.plastic_strain[0], plastic, 1e-5);
        CHECK_NEAR(cauchy(&bar, XX) / (METAL.yield_stress + METAL.hardening * plastic), 1, 1e-4);
        CHECK_NEAR(log(bar.volume_ratio[0]), bar.stress[XX][0] / (3 * BULK), 1e-5);
    }
    const Matter eased = loaded(&response, bar, -0.01, 0);
    CHECK_NEAR(eased.stress[XX][0], bar.stress[XX][0] - 0.01 * YOUNG, 1e-3);
    CHECK_NEAR(eased.plastic_strain[0], bar.plastic_strain[0], 0);
}

TEST(metal_yields_in_shear_at_the_yield_stress_over_root_three) {
    const Response response = response_create(&(Material){SOLID, .model = MATERIAL_VON_MISES, .yield_stress = 50}, 2);
    Matter matter = at_rest();
    for (int step = 0; step < 1000; step++)
        matter = deformed(&response, matter, (Matrix){{{0, 1e-3}}});
    CHECK_NEAR(cauchy(&matter, XY) * sqrt(3) / 50, 1, 1e-4);
    CHECK_NEAR(pressure(&matter), 0, 5e-3);
}

static Matter crushed(const Response *response, double confinement) {
    Matter matter = at_rest();
    for (int step = 0; step < 100; step++)
        matter = loaded(response, matter, -2e-4, confinement);
    return matter;
}

// Swelling raises Kirchhoff's stress, so with dilatancy the flow is steady only to within the stress over E.
TEST(soil_in_plane_strain_fails_and_dilates_as_mohr_and_coulomb_say) {
    const double soils[][3] = {{19.8, 0, 0}, {35, 0, 0.2}, {35, 12, 0}, {40, 40, 0.2}, {0, 0, 0.2}}, confinement = 0.5;
    for (int i = 0; i < LENGTH(soils); i++) {
        describe_case("soil %d", i);
        const Material soil = {SOLID, .model = MATERIAL_DRUCKER_PRAGER, .friction_angle = soils[i][0],
                               .dilatancy_angle = soils[i][1], .cohesion = soils[i][2]};
        const Response response = response_create(&soil, 2);
        const Matter matter = crushed(&response, confinement), later = loaded(&response, matter, -0.01, confinement);
        const double passive = pow(tan((45 + soil.friction_angle / 2) * M_PI / 180), 2);
        CHECK_NEAR(-cauchy(&matter, XX) / (passive * confinement + 2 * soil.cohesion * sqrt(passive)), 1, 1e-4);
        const double swelling = log(later.volume_ratio[0] / matter.volume_ratio[0]);
        CHECK_NEAR(swelling / (swelling + 0.02), sin(soil.dilatancy_angle * M_PI / 180), 2e-3);
    }
}

TEST(sand_in_a_triaxial_cell_fails_on_the_same_cone) {
    const Response response = response_create(&SAND, 3);
    const Matter matter = crushed(&response, 0.5);
    CHECK_NEAR((cauchy(&matter, YY) - cauchy(&matter, XX)) / sqrt(3) / pressure(&matter), 0.5, 5e-5);
}

TEST(jolted_sand_bears_pressure_again_only_at_its_first_volume) {
    for (int dim = 2; dim <= 3; dim++) {
        const Response response = response_create(&SAND, dim);
        Matter matter = at_rest();
        for (int jolt = 1; jolt <= 100; jolt++) {
            matter = stretched(&response, matter, jolt, 0.05, -0.02, 0);
            check_tensor(matter.stress, (Matrix){0}, 0);
            matter = stretched(&response, matter, -jolt, -0.04, 0.02, 0);
            check_tensor(matter.stress, (Matrix){0}, 0);
            matter = stretched(&response, matter, 0, -0.01, -0.01, 0);
            CHECK_NEAR(pressure(&matter) * exp(-0.01) / BULK, 0.01, 100 * REAL_EPSILON);
            matter = stretched(&response, matter, 0, 0.01, 0, 0);
        }
    }
}

TEST(loose_sand_dilates_into_its_gap_without_pressure) {
    Material soil = SAND;
    soil.dilatancy_angle = 20;
    const Response response = response_create(&soil, 2);
    const Matter loose = stretched(&response, at_rest(), 0, 0.05, 0.05, 0);
    const Matter sheared = stretched(&response, loose, 3, 0.01, -0.01, 0);
    check_tensor(sheared.stress, (Matrix){0}, REAL_EPSILON * YOUNG);
    CHECK(sheared.memory[0] < loose.memory[0] - 0.005, "the gap stays");
}

TEST(cohesive_soil_tears_at_the_tip_of_its_cone_and_closes_without_stress) {
    Material soil = SAND;
    soil.cohesion = 4;
    const Response response = response_create(&soil, 3);
    const Matter torn = stretched(&response, at_rest(), 0, 0.02, 0.02, 0.02);
    CHECK_NEAR(-pressure(&torn) * tan(M_PI / 6) / soil.cohesion, 1, 1e-5);
    const Matter closing = stretched(&response, torn, 0, -0.01, -0.01, -0.01);
    CHECK_NEAR(pressure(&closing), 0, REAL_EPSILON * YOUNG);
}

TEST(snow_yields_at_its_critical_stretches_and_hardens_as_it_packs) {
    const double strains[] = {-0.2, 0.1};
    for (int dim = 2; dim <= 3; dim++)
        for (int i = 0; i < LENGTH(strains); i++) {
            const Response response = response_create(&SNOW, dim);
            Matter matter = at_rest();
            for (int step = 0; step < 20; step++)
                matter = stretched(&response, matter, 5, strains[i] / 20, 0, 0);
            const double elastic = log1p(strains[i] < 0 ? -SNOW.critical_compression : SNOW.critical_stretch);
            const double stiffening = exp(-SNOW.hardening * expm1(strains[i] - elastic));
            double stress[3];
            closed_form(MATERIAL_SNOW, (double[]){elastic, 0, 0}, stress);
            for (int axis = 0; axis < 3; axis++)
                stress[axis] *= stiffening;
            check_tensor(matter.stress, turned(dim, 5, stress), 1e-4 * fabs(stress[0]));
            CHECK_NEAR(matter.plastic_strain[0], sqrt(2. / 3) * fabs(strains[i] - elastic), 1e-6);
        }
}

TEST(liquid_keeps_its_volume_through_shear) {
    const Response response = response_create(&SYRUP, 3);
    Matter matter = stretched(&response, at_rest(), 0, -1e-4, 0, 0);
    for (int step = 1; step <= 1000; step++) {
        matter = stretched(&response, matter, step, 0.01, -0.008, -0.004);
        matter = stretched(&response, matter, -step, -0.003, -0.002, 0.007);
    }
    CHECK_NEAR(matter.stress[XX][0] / YOUNG, -1e-4, 10 * REAL_EPSILON);
}

TEST(liquid_parts_under_tension_and_forgets_it) {
    const Response response = response_create(&SYRUP, 3);
    Matter matter = stretched(&response, at_rest(), 0, 0.1, 0, 0);
    CHECK_NEAR(matter.volume_ratio[0], 1, 0);
    matter = stretched(&response, matter, 0, 0, 0, 0);
    check_tensor(matter.stress, (Matrix){0}, 0);
    matter = stretched(&response, matter, 0, -0.05, 0, 0);
    CHECK_NEAR(matter.volume_ratio[0], exp(-0.05), 1e-5);
}

TEST(liquid_resists_the_rate_of_shear_alone) {
    const Response response = response_create(&SYRUP, 3);
    Matter matter = at_rest();
    matter.rate[XX] = matter.rate[YY] = matter.rate[ZZ] = everywhere(3);
    matter.rate[YZ] = everywhere(0.5);
    response.respond(&response, &matter, 1);
    check_tensor(matter.stress, (Matrix){{{0}, {0, 0, SYRUP.density * SYRUP.kinematic_viscosity}}}, 100 * REAL_EPSILON);
}

enum { MANY = 19, SPOILT = 11 }; // registers, which is more than a law takes at once

static void scatter(int dim, Matter lanes[MANY]) {
    for (int i = 0; i < MANY; i++) {
        lanes[i] = at_rest();
        for (int n = 0; n < TENSOR * LANES; n++)
            if (dim == 3 || (n / LANES != XZ && n / LANES != YZ))
                lanes[i].strain[n / LANES][n % LANES] = (real)(scramble(100 * i + n) * pow(0.1, 1 + (i + n) % 4));
    }
}

static void check_lane_alone(const Response *response, const Matter *before, const Matter *after, int lane) {
    Matter alone = at_rest();
    for (int c = 0; c < TENSOR; c++)
        alone.strain[c] = everywhere(before->strain[c][lane]);
    response->respond(response, &alone, 1);
    for (size_t part = 0; part < sizeof(Matter) / sizeof(Wide); part++)
        CHECK_NEAR(((const Wide *)after)[part][lane], ((const Wide *)&alone)[part][0], 0);
}

static void check_neighbours(const Material *material, int dim, int component, real poison) {
    describe_case("model %d in %dD, with %g as component %d", material->model, dim, (double)poison, component);
    const Response response = response_create(material, dim);
    Matter before[MANY], after[MANY];
    scatter(dim, before);
    before[SPOILT].strain[component][1] = poison;
    memcpy(after, before, sizeof(before));
    response.respond(&response, after, MANY);
    for (int n = 0; n < MANY * LANES; n++)
        if (n != SPOILT * LANES + 1)
            check_lane_alone(&response, &before[n / LANES], &after[n / LANES], n % LANES);
    for (int again = 0; again < 2; again++) {
        CHECK(!isfinite(after[SPOILT].stress[XX][1]) && !isfinite(after[SPOILT].modulus[1]), "it has become finite");
        response.respond(&response, &after[SPOILT], 1);
    }
}

TEST(what_is_not_finite_stays_so_and_no_lane_feels_its_neighbours) {
    const int components[] = {XX, XY, ZZ};
    for (int dim = 2; dim <= 3; dim++)
        for (int m = 0; m < LENGTH(WEAK); m++)
            for (int c = 0; c < LENGTH(components); c++) {
                check_neighbours(WEAK[m], dim, components[c], NAN);
                check_neighbours(WEAK[m], dim, components[c], INFINITY);
            }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stress_has_its_closed_form_to_round_off_on_any_axes),
        cmocka_unit_test(stress_is_the_slope_of_the_energy_and_no_wave_outruns_the_modulus),
        cmocka_unit_test(modulus_at_rest_is_that_of_sound),
        cmocka_unit_test(flow_is_the_same_on_turned_axes),
        cmocka_unit_test(bar_of_metal_yields_hardens_and_unloads_elastically),
        cmocka_unit_test(metal_yields_in_shear_at_the_yield_stress_over_root_three),
        cmocka_unit_test(soil_in_plane_strain_fails_and_dilates_as_mohr_and_coulomb_say),
        cmocka_unit_test(sand_in_a_triaxial_cell_fails_on_the_same_cone),
        cmocka_unit_test(jolted_sand_bears_pressure_again_only_at_its_first_volume),
        cmocka_unit_test(loose_sand_dilates_into_its_gap_without_pressure),
        cmocka_unit_test(cohesive_soil_tears_at_the_tip_of_its_cone_and_closes_without_stress),
        cmocka_unit_test(snow_yields_at_its_critical_stretches_and_hardens_as_it_packs),
        cmocka_unit_test(liquid_keeps_its_volume_through_shear),
        cmocka_unit_test(liquid_parts_under_tension_and_forgets_it),
        cmocka_unit_test(liquid_resists_the_rate_of_shear_alone),
        cmocka_unit_test(what_is_not_finite_stays_so_and_no_lane_feels_its_neighbours),
    };
    support_start();
    return support_finish(cmocka_run_group_tests(tests, NULL, NULL));
}
