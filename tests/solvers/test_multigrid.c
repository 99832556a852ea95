// What conjugate gradients need of the multigrid cycle, and how fast the two converge on awkward cells.
#include "core/memory.h"
#include "solvers/poisson/multigrid/multigrid.h"
#include "solvers/poisson_case.h"

#include <math.h>
#include <stdlib.h>

enum { PROBE_COUNT = 4, MOST_ITERATIONS = 20 };

static int multigrid_method(void) {
    return method_named("pcg_multigrid");
}

// This rank's cells of a vector u, and of M u.
typedef struct {
    double *input, *output;
} Probe;

static double dot(const Block *block, const double *a, const double *b) {
    double sum = 0;
    for (int64_t n = 0; n < box_volume(block->box); n++)
        sum += a[n] * b[n];
    team_sum(&world, &sum, 1);
    return sum;
}

static Probe apply_to_noise(const Case *c, const Block *block, Multigrid *multigrid, int series) {
    const int64_t count = box_volume(block->box);
    const Probe probe = {ALLOCATE(double, count), ALLOCATE(double, count)};
    double *noise = right_hand_side(c, 1001 * (int64_t)series * cell_count(c));
    for (int64_t n = 0, cell[3]; n < count; n++) {
        numbered_cell(block->box, n, cell);
        const double value = noise[cell_number(lattice_box(&c->layout.lattice), cell)];
        probe.input[n] = multigrid_input(multigrid)[block_index(block, cell)] = isnan(value) ? 0 : (float)value;
    }
    double product = multigrid_cycle(multigrid);
    for (int64_t n = 0, cell[3]; n < count; n++) {
        numbered_cell(block->box, n, cell);
        probe.output[n] = multigrid_output(multigrid)[block_index(block, cell)];
    }
    team_sum(&world, &product, 1);
    CHECK(product > 0, "u . M u is %g", product);
    CHECK_NEAR(dot(block, probe.input, probe.output) / product, 1, 1e-10);
    free(noise);
    return probe;
}

// Returns the largest |u . M v - v . M u| / sqrt(u . M u  v . M v).
//
// Noise alone would miss a few negative eigenvalues. But conjugate gradients stop as soon as r . M r is not positive,
// and until then can only amplify such a mode, so a solve that converges from noise shows that there is none.
static double check_cycle(Case c) {
    Piece *piece = piece_create(&c);
    const Block *block = &piece->block;
    Laplacian matrix = create_matrix(piece);
    Multigrid *multigrid = multigrid_create(&matrix);
    Probe probes[PROBE_COUNT];
    double worst = 0;
    for (Probe *u = probes; u < probes + PROBE_COUNT; u++) {
        *u = apply_to_noise(&c, block, multigrid, (int)(u - probes));
        for (const Probe *v = probes; v < u; v++) {
            const double scale = sqrt(dot(block, u->input, u->output) * dot(block, v->input, v->output));
            worst = fmax(worst, fabs(dot(block, u->input, v->output) - dot(block, v->input, u->output)) / scale);
        }
    }
    // Rounding alone reaches about 30 epsilons where a region hangs together by a few faces.
    CHECK(worst <= 100 * FLT_EPSILON, "the cycle's asymmetry is %g", worst);
    for (int i = 0; i < PROBE_COUNT; i++) {
        free(probes[i].input);
        free(probes[i].output);
    }
    multigrid_destroy(multigrid);
    laplacian_destroy(&matrix);
    piece_destroy(piece);
    check_solves(c);
    return worst;
}

// The mixes take turns, starting with all axes periodic; every other one has no Dirichlet face.
static Case case_in_turn(Layout layout, int turn, Shape shape) {
    return shaped(case_create(multigrid_method(), layout, turn / 2 * 37, turn % 2 ? KIND_COUNT : NEUMANN + 1), shape,
                  turn);
}

static void check_cycles(Shape shape) {
    static const int64_t SIZES[][3] = {{8, 8}, {37, 19}, {32, 24}, {2, 33}, {9, 8, 7}, {16, 12, 16}, {17, 1, 9}};
    // Large enough for the second level to stay on several ranks.
    static const int64_t LARGE_SIZES[][3] = {{131, 128}, {34, 32, 31}};
    double worst = 0;
    int turn = 0;
    for (int size = 0; size < LENGTH(SIZES); size++) {
        const Layouts layouts = layouts_of(SIZES[size]);
        for (int i = 0; i < layouts.count || i < 6; i++)
            worst = fmax(worst, check_cycle(case_in_turn(layouts.at[i % layouts.count], turn++, shape)));
    }
    for (int size = 0; size < LENGTH(LARGE_SIZES); size++) {
        const Layouts layouts = layouts_of(LARGE_SIZES[size]);
        worst = fmax(worst, check_cycle(case_in_turn(layouts.at[layouts.count / 2], size, shape)));
    }
    print_message("largest asymmetry: %.2g\n", worst);
}

// A wall of no thickness across each axis, with a gap. By the seed, it lies on the first cut or the periodic face, or
// one face to either side.
static double wall_weight(const Case *c, const int64_t cell[3], int axis) {
    const Lattice *lattice = &c->layout.lattice;
    const int along = (axis + 1) % lattice->dim;
    const int64_t cells = lattice->cells[axis], offset = (c->seed / 2 + axis) % 3 - 1;
    const int64_t face = (layout_cut(&c->layout, axis, 1) + offset + cells) % cells;
    return cell[axis] != face || 4 * cell[along] / lattice->cells[along] == 1;
}

// Diagonal staircases of closed faces, each with a gap, which cross every cut and periodic face.
static double leaning_weight(const Case *c, const int64_t cell[3], int axis) {
    const int64_t level = cell[0] + cell[1] + cell[2] + c->seed;
    (void)axis;
    return level % 13 != 0 || cell[0] % 16 < 2;
}

TEST(the_cycle_is_symmetric_and_positive_in_a_plain_box) {
    check_cycles((Shape){0});
}

TEST(the_cycle_is_symmetric_and_positive_with_thin_walls_on_and_beside_cuts) {
    check_cycles((Shape){"walls", wall_weight});
}

TEST(the_cycle_is_symmetric_and_positive_with_thin_walls_across_cuts) {
    check_cycles((Shape){"leaning walls", leaning_weight});
}

TEST(the_cycle_is_symmetric_and_positive_with_random_closed_faces) {
    check_cycles(ROUGH);
}

TEST(the_cycle_is_symmetric_and_positive_with_random_fixed_cells) {
    check_cycles(ROUGH_POOL);
}

static const int64_t AWKWARD_SIZES[][3] = {{96, 80}, {32, 36, 28}};
static const int AWKWARD_KINDS[] = {PERIODIC, NEUMANN, NEUMANN_DIRICHLET};

// One rank tries every kind. On more, where each of them checks the whole lattice, the kinds take turns.
static int kind_step(void) {
    return world.size > 1 ? LENGTH(AWKWARD_KINDS) : 1;
}

static int first_kind(int size) {
    return (size + world.size) % kind_step();
}

static Case case_of_cubes(const int64_t cells[3], int kind) {
    Case c = planned_case(multigrid_method(), cells, kind);
    for (int axis = 0; axis < c.layout.lattice.dim; axis++)
        c.layout.lattice.spacing[axis] = 0.1;
    return c;
}

static int64_t check_few_iterations(Case c, int64_t most_so_far) {
    const int64_t iterations = check_solves(c);
    CHECK(iterations <= MOST_ITERATIONS, "%d iterations", (int)iterations);
    return iterations > most_so_far ? iterations : most_so_far;
}

TEST(iterations_stay_few_on_cells_30_times_longer_than_wide) {
    int64_t most = 0;
    for (int size = 0; size < LENGTH(AWKWARD_SIZES); size++)
        for (int kind = first_kind(size); kind < LENGTH(AWKWARD_KINDS); kind += kind_step()) {
            const Case cubes = case_of_cubes(AWKWARD_SIZES[size], AWKWARD_KINDS[kind]);
            for (int turn = 0; turn < 2 * cubes.layout.lattice.dim; turn++) {
                Case c = cubes;
                c.layout.lattice.spacing[turn / 2] *= turn % 2 ? 30 : 1.0 / 30;
                most = check_few_iterations(c, most);
            }
        }
    print_message("most iterations: %d\n", (int)most);
}

// A ball with cut faces, round the point that stretched() refines.
static double ball_weight(const Case *c, const int64_t cell[3], int axis) {
    const Lattice *lattice = &c->layout.lattice;
    double square = 0;
    for (int a = 0; a < lattice->dim; a++)
        square += pow(((double)cell[a] + lattice_stagger(axis, a)) / (double)lattice->cells[a] - 0.4, 2);
    return coarse_weight(fmin(fmax(0.5 + (sqrt(square) - 0.2) * (double)lattice->cells[0], 0), 1));
}

// Bit `axis` of `axes` stretches that axis.
static Case stretched_along(Case c, int axes, double strength, bool towards_ends) {
    for (int axis = 0; axis < c.layout.lattice.dim; axis++)
        c = axes >> axis & 1 ? stretched(c, axis, strength, towards_ends) : c;
    return c;
}

TEST(iterations_stay_few_on_stretched_axes) {
    int64_t most = 0;
    for (int size = 0, turn = world.size; size < LENGTH(AWKWARD_SIZES); size++)
        for (int axes = 1; axes < (AWKWARD_SIZES[size][2] ? 8 : 4); axes++, turn++) {
            const Case cubes = case_of_cubes(AWKWARD_SIZES[size], AWKWARD_KINDS[turn % LENGTH(AWKWARD_KINDS)]);
            const Case c = stretched_along(cubes, axes, 2.5, turn % 2);
            most = check_few_iterations(turn / 2 % 2 ? shaped(c, (Shape){"ball", ball_weight}, 0) : c, most);
        }
    print_message("most iterations: %d\n", (int)most);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_cycle_is_symmetric_and_positive_in_a_plain_box),
        cmocka_unit_test(the_cycle_is_symmetric_and_positive_with_thin_walls_on_and_beside_cuts),
        cmocka_unit_test(the_cycle_is_symmetric_and_positive_with_thin_walls_across_cuts),
        cmocka_unit_test(the_cycle_is_symmetric_and_positive_with_random_closed_faces),
        cmocka_unit_test(the_cycle_is_symmetric_and_positive_with_random_fixed_cells),
        cmocka_unit_test(iterations_stay_few_on_cells_30_times_longer_than_wide),
        cmocka_unit_test(iterations_stay_few_on_stretched_axes),
    };
    support_start();
    return support_finish(cmocka_run_group_tests(tests, NULL, NULL));
}
