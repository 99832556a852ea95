// Arrays hold small whole numbers, so every comparison is exact in float and double.
#include "domain/exchange.h"
#include "support/support.h"

#include <math.h>

// With one-cell axes, and boxes that are thinner than the halo.
static const int64_t SIZES[][3] = {{1, 1}, {2, 9}, {19, 5}, {1, 8, 1}, {2, 1, 3}, {9, 4, 5}};
static const size_t ELEMENT_SIZES[] = {sizeof(float), sizeof(double)};
static const double UNTOUCHED = -1;

typedef struct {
    const Block *block;
    size_t element_size;
    void *values;
} Array;

static Array array_create(const Block *block, size_t element_size) {
    return (Array){block, element_size, block_allocate(block, element_size)};
}

static void array_destroy(Array array) {
    block_free(array.block, array.values, array.element_size);
}

static double get(Array array, const int64_t cell[3]) {
    const ptrdiff_t index = block_index(array.block, cell);
    return array.element_size == sizeof(float) ? ((float *)array.values)[index] : ((double *)array.values)[index];
}

static void set(Array array, const int64_t cell[3], double value) {
    if (array.element_size == sizeof(float))
        ((float *)array.values)[block_index(array.block, cell)] = (float)value;
    else
        ((double *)array.values)[block_index(array.block, cell)] = value;
}

static Box stored_box(const Block *block) {
    return box_grown(block->box, block->dim, block->halo);
}

// What a cell holds after an exchange with this reach: a label of the lattice's cell that it is an image of.
static double expected(const Block *block, Reach reach, const int64_t cell[3], int series) {
    const Lattice *lattice = &block->layout.lattice;
    int64_t image[3];
    int axes_outside = 0;
    for (int axis = 0; axis < 3; axis++) {
        const int64_t cells = lattice->cells[axis], low = block->box.low[axis], high = block->box.high[axis];
        if (cell[axis] < low - reach.low[axis] || cell[axis] >= high + reach.high[axis])
            return UNTOUCHED;
        axes_outside += cell[axis] < low || cell[axis] >= high;
        image[axis] = lattice->periodic[axis] ? (cell[axis] % cells + cells) % cells : cell[axis];
    }
    if ((axes_outside > 1 && !reach.corners) || !box_contains(lattice_box(lattice), image))
        return UNTOUCHED;
    return (double)(3 * cell_number(lattice_box(lattice), image) + series);
}

static void label_own_cells(Array array, int series) {
    const Box stored = stored_box(array.block);
    for (int64_t n = 0, cell[3]; n < box_volume(stored); n++) {
        numbered_cell(stored, n, cell);
        set(array, cell, expected(array.block, (Reach){0}, cell, series));
    }
}

static void check_labels(Array array, Reach reach, int series) {
    const Box stored = stored_box(array.block);
    for (int64_t n = 0, cell[3]; n < box_volume(stored); n++) {
        numbered_cell(stored, n, cell);
        const double wanted = expected(array.block, reach, cell, series);
        CHECK(get(array, cell) == wanted, "cell %s holds %g instead of %g", text_extent(cell, 3).text, get(array, cell),
              wanted);
    }
}

typedef void HaloCheck(Exchange *exchange, const Block *block, Reach reach, size_t element_size);

static void for_each_reach(const Layout *layout, HaloCheck *check) {
    const int dim = layout->lattice.dim;
    const Block block = block_create(layout, world.rank, 3);
    for (int variant = 0; variant < 8; variant++) {
        const int width = variant / 2; // 0 stands for a lopsided reach
        const bool corners = variant % 2;
        const Reach reach = width ? reach_all_round(dim, width, corners) : (Reach){{0, 2}, {1, 0, dim - 2}, corners};
        describe_case("%s, width %d, corners %d", layout_text(layout).text, width, corners);
        Exchange *exchange = exchange_create(&world, &block, &block, reach);
        for (int type = 0; type < LENGTH(ELEMENT_SIZES); type++)
            check(exchange, &block, reach, ELEMENT_SIZES[type]);
        exchange_destroy(exchange);
    }
}

static void for_each_halo(HaloCheck *check) {
    for (int size = 0; size < LENGTH(SIZES); size++)
        for (int periodic = 0; periodic < (SIZES[size][2] ? 8 : 4); periodic++) {
            const Lattice lattice = sample_lattice(SIZES[size], periodic);
            const Layouts layouts = all_layouts(&lattice, world.size, false);
            for (int i = 0; i < layouts.count; i++)
                for_each_reach(&layouts.at[i], check);
        }
}

static void check_fill(Exchange *exchange, const Block *block, Reach reach, size_t element_size) {
    const Array array = array_create(block, element_size);
    label_own_cells(array, 0);
    exchange_fill(exchange, array.values, element_size);
    check_labels(array, reach, 0);
    array_destroy(array);
}

TEST(halos_get_the_cells_within_reach_and_no_others) {
    for_each_halo(check_fill);
}

static void scatter_noise(Array array, Box box, int64_t series) {
    for (int64_t n = 0, cell[3]; n < box_volume(box); n++) {
        numbered_cell(box, n, cell);
        set(array, cell, round(50 * scramble((2 * n + series) * world.size + world.rank)));
    }
}

static double dot(Array a, Array b, Box box) {
    double sum = 0;
    for (int64_t n = 0, cell[3]; n < box_volume(box); n++) {
        numbered_cell(box, n, cell);
        sum += get(a, cell) * get(b, cell);
    }
    return sum;
}

// (copy u) . v = u . (add_back v)
static void check_adjoint(Exchange *exchange, const Block *block, Reach reach, size_t element_size) {
    (void)reach;
    const Array u = array_create(block, element_size), v = array_create(block, element_size);
    scatter_noise(u, block->box, 0);
    scatter_noise(v, stored_box(block), 1);
    exchange_fill(exchange, u.values, element_size);
    double products[2] = {dot(u, v, stored_box(block))};
    exchange_run(exchange, EXCHANGE_ADD_BACK, &(Cargo){1, element_size, {v.values}, {v.values}});
    products[1] = dot(u, v, block->box);
    team_sum(&world, products, 2);
    CHECK_NEAR(products[1], products[0], 0);
    array_destroy(u);
    array_destroy(v);
}

TEST(adding_back_is_the_transpose_of_the_copy) {
    for_each_halo(check_adjoint);
}

static void check_round_trip(const Layout *source, const Layout *target, size_t element_size) {
    const Block from = block_create(source, world.rank, 1), to = block_create(target, world.rank, 0);
    describe_case("%s to %s", layout_text(source).text, layout_text(target).text);
    Exchange *exchange = exchange_create(&world, &from, &to, (Reach){0});
    Cargo cargo = {.count = 3, .element_size = element_size};
    for (int i = 0; i < cargo.count; i++) {
        cargo.from[i] = block_allocate(&from, element_size);
        cargo.to[i] = block_allocate(&to, element_size);
        label_own_cells((Array){&from, element_size, cargo.from[i]}, i);
    }
    exchange_run(exchange, EXCHANGE_COPY, &cargo);
    for (int i = 0; i < cargo.count; i++) {
        check_labels((Array){&to, element_size, cargo.to[i]}, (Reach){0}, i);
        scatter_noise((Array){&from, element_size, cargo.from[i]}, from.box, 0);
    }
    exchange_run(exchange, EXCHANGE_COPY_BACK, &cargo);
    for (int i = 0; i < cargo.count; i++) {
        check_labels((Array){&from, element_size, cargo.from[i]}, (Reach){0}, i);
        block_free(&from, cargo.from[i], element_size);
        block_free(&to, cargo.to[i], element_size);
    }
    exchange_destroy(exchange);
}

TEST(cells_travel_between_any_two_layouts_and_back) {
    for (int size = 0; size < LENGTH(SIZES); size++) {
        const Lattice lattice = sample_lattice(SIZES[size], size);
        const Layouts layouts = all_layouts(&lattice, world.size, true);
        for (int source = 0; source < layouts.count; source++)
            for (int target = 0; target < layouts.count; target++)
                for (int type = 0; type < LENGTH(ELEMENT_SIZES); type++)
                    check_round_trip(&layouts.at[source], &layouts.at[target], ELEMENT_SIZES[type]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(halos_get_the_cells_within_reach_and_no_others),
        cmocka_unit_test(adding_back_is_the_transpose_of_the_copy),
        cmocka_unit_test(cells_travel_between_any_two_layouts_and_back),
    };
    support_start();
    return support_finish(cmocka_run_group_tests(tests, NULL, NULL));
}
