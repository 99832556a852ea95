#include "domain/interpolation.h"
#include "support/support.h"

#include <math.h>

static const int64_t SIZES[][3] = {{1, 1}, {5, 4}, {3, 5, 4}};

static double linear_field(const double position[3]) {
    return 1 + 2 * position[0] - 3 * position[1] + 0.5 * position[2];
}

// NaN stands wherever interpolation has no business reading.
static real *sample_field(const Block *block, int location) {
    const Lattice *lattice = &block->layout.lattice;
    real *array = block_allocate(block, sizeof(real));
    for (ptrdiff_t i = 0; i < block->length; i++)
        array[i - block->lead] = NAN;
    const Box stored = box_grown(block->box, block->dim, 1);
    for (int64_t n = 0, cell[3]; n < box_volume(stored); n++) {
        numbered_cell(stored, n, cell);
        double position[3];
        for (int axis = 0; axis < 3; axis++)
            position[axis] =
                lattice->origin[axis] + ((double)cell[axis] + (axis == location ? 0 : 0.5)) * lattice->spacing[axis];
        array[block_index(block, cell)] = (real)linear_field(position);
    }
    return array;
}

// Tries the points, a quarter of a cell apart and faces included, that fall to this block. Returns how many do.
static int64_t check_points(const Block *block, int location, Box points) {
    const Lattice *lattice = &block->layout.lattice;
    real *array = sample_field(block, location);
    int64_t owned = 0;
    for (int64_t n = 0, quarters[3], cell[3]; n < box_volume(points); n++) {
        numbered_cell(points, n, quarters);
        double position[3];
        for (int axis = 0; axis < 3; axis++)
            position[axis] = lattice->origin[axis] + (double)quarters[axis] / 4 * lattice->spacing[axis];
        interpolation_find_cell(lattice, position, cell);
        if (!box_contains(block->box, cell))
            continue;
        owned++;
        CHECK_NEAR(interpolate(block, array, location, position), linear_field(position), 32 * REAL_EPSILON);
    }
    block_free(block, array, sizeof(real));
    return owned;
}

static void check_layout(const Layout *layout, int location) {
    const int64_t *cells = layout->lattice.cells;
    const Box points = {.high = {4 * cells[0] + 1, 4 * cells[1] + 1, layout->lattice.dim == 3 ? 4 * cells[2] + 1 : 1}};
    describe_case("%s, location %d", layout_text(layout).text, location);
    int64_t owned = 0;
    for (int rank = 0; rank < layout_ranks(layout); rank++) {
        const Block block = block_create(layout, rank, 1);
        owned += check_points(&block, location, points);
    }
    CHECK(owned == box_volume(points), "some points have no owner");
}

TEST(linear_fields_are_exact_from_centres_and_faces) {
    for (int size = 0; size < LENGTH(SIZES); size++)
        for (int ranks = 1; ranks <= 4; ranks++) {
            const Lattice lattice = sample_lattice(SIZES[size], 0);
            const Layouts layouts = all_layouts(&lattice, ranks, false);
            for (int i = 0; i < layouts.count; i++)
                for (int location = CELL_CENTRE; location < lattice.dim; location++)
                    check_layout(&layouts.at[i], location);
        }
}

TEST(a_face_belongs_to_the_cell_above_except_at_the_far_end) {
    const Lattice lattice = {.dim = 2, .cells = {4, 4, 1}, .spacing = {0.25, 0.25}};
    int64_t cell[3];
    interpolation_find_cell(&lattice, (double[3]){0.5, nextafter(0.5, 0)}, cell);
    assert_true(cell[0] == 2 && cell[1] == 1 && cell[2] == 0);
    interpolation_find_cell(&lattice, (double[3]){0, 1}, cell);
    assert_true(cell[0] == 0 && cell[1] == 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(linear_fields_are_exact_from_centres_and_faces),
        cmocka_unit_test(a_face_belongs_to_the_cell_above_except_at_the_far_end),
    };
    support_start();
    return support_finish(cmocka_run_group_tests(tests, NULL, NULL));
}
