#include "support/support.h"

static const int64_t SIZES[][3] = {{1, 1}, {7, 1}, {13, 5}, {8, 8}, {1, 1, 11}, {2, 2, 2}, {5, 3, 7}, {12, 10, 9}};
static const CutCost EVEN_COST = {.per_face = {1, 1, 1}};

static void check_exact_cover(const Layout *layout) {
    const Box whole = lattice_box(&layout->lattice), largest = layout_largest_box(layout);
    int64_t covered = 0;
    describe_case("%s", layout_text(layout).text);
    for (int rank = 0; rank < layout_ranks(layout); rank++) {
        const Box box = layout_box(layout, rank);
        covered += box_volume(box);
        CHECK(box_volume(box_intersection(box, whole)) == box_volume(box), "box %d sticks out", rank);
        for (int other = 0; other < rank; other++)
            CHECK(!box_volume(box_intersection(box, layout_box(layout, other))), "%d overlaps %d", rank, other);
        for (int axis = 0; axis < 3; axis++)
            CHECK_NEAR((double)(box_extent(largest, axis) - box_extent(box, axis)), 0.5, 0.5);
    }
    CHECK(covered == box_volume(whole), "the boxes have %lld cells", (long long)covered);
}

TEST(boxes_cover_the_lattice_exactly_and_evenly) {
    for (int size = 0; size < LENGTH(SIZES); size++)
        for (int ranks = 1; ranks <= 24; ranks++) {
            const Lattice lattice = sample_lattice(SIZES[size], 0);
            const Layouts layouts = all_layouts(&lattice, ranks, true);
            for (int i = 0; i < layouts.count; i++)
                check_exact_cover(&layouts.at[i]);
        }
}

TEST(a_lattice_may_have_more_cells_than_an_int_counts) {
    const Layout layout = {sample_lattice((int64_t[3]){4099, 4093, 4091}, 0), {2, 3, 5}};
    check_exact_cover(&layout);
}

TEST(a_layout_is_refused_only_if_every_cut_leaves_a_rank_empty) {
    for (int size = 0; size < LENGTH(SIZES); size++)
        for (int ranks = 1; ranks <= 24; ranks++) {
            const Lattice lattice = sample_lattice(SIZES[size], 0);
            Layout layout;
            describe_case("%s cells on %d ranks", text_extent(lattice.cells, lattice.dim).text, ranks);
            const bool chosen = layout_choose(&lattice, ranks, &EVEN_COST, &layout);
            CHECK(chosen == (all_layouts(&lattice, ranks, false).count > 0), "layout_choose() gave %d", chosen);
            if (!chosen)
                continue;
            assert_int_equal(layout_ranks(&layout), ranks);
            for (int rank = 0; rank < ranks; rank++)
                CHECK(box_volume(layout_box(&layout, rank)) > 0, "rank %d is empty", rank);
        }
}

TEST(cuts_go_where_they_are_cheapest) {
    const Lattice cube = sample_lattice((int64_t[3]){16, 16, 16}, 0), square = sample_lattice((int64_t[3]){16, 16}, 0);
    const CutCost cheap_last_axis = {.per_face = {9, 9, 1}};
    Layout layout;
    assert_true(layout_choose(&cube, 4, &cheap_last_axis, &layout));
    assert_int_equal(layout.parts[2], 4);
    assert_true(layout_choose(&square, 4, &cheap_last_axis, &layout));
    assert_int_equal(layout.parts[1], 4);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(boxes_cover_the_lattice_exactly_and_evenly),
        cmocka_unit_test(a_lattice_may_have_more_cells_than_an_int_counts),
        cmocka_unit_test(a_layout_is_refused_only_if_every_cut_leaves_a_rank_empty),
        cmocka_unit_test(cuts_go_where_they_are_cheapest),
    };
    support_start();
    return support_finish(cmocka_run_group_tests(tests, NULL, NULL));
}
