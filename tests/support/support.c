#include "support/support.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

Team world;
static Text current_case;

void support_start(void) {
    // Going on to the next test would leave the other ranks waiting in a collective call.
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    cmocka_set_test_filter(getenv("SLURRY_TEST_FILTER"));
    MPI_Init(NULL, NULL);
    world = team_create(MPI_COMM_WORLD);
    if (world.rank > 0)
        CHECK(freopen("/dev/null", "w", stdout), "cannot silence rank %d", world.rank);
}

int support_finish(int failures) {
    team_destroy(&world);
    MPI_Finalize();
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}

void describe_case(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(current_case.text, sizeof current_case.text, format, arguments);
    va_end(arguments);
}

void fail_at(const char *file, int line, const char *format, ...) {
    char message[2 * MESSAGE_CAPACITY];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    error_abort(EXIT_FAILURE, "%s:%d: rank %d: %s\nlast case: %s", file, line, world.rank, message, current_case.text);
}

void check_near_at(const char *file, int line, double value, double expected, double tolerance) {
    if (!(fabs(value - expected) <= tolerance))
        fail_at(file, line, "%.17g is not within %g of %.17g", value, tolerance, expected);
}

void check_error_at(const char *file, int line, const Error *error, Status status, const char *words) {
    if (error->status != status || !strstr(error->message, words))
        fail_at(file, line, "expected status %d and \"%s\", but got %d and \"%s\"", status, words, error->status,
                error->message);
}

Lattice sample_lattice(const int64_t cells[3], int periodic) {
    static const double ORIGIN[3] = {-1, 0.5, 2}, SPACING[3] = {0.25, 0.2, 0.3};
    Lattice lattice = {.dim = cells[2] ? 3 : 2, .cells = {1, 1, 1}};
    for (int axis = 0; axis < lattice.dim; axis++) {
        lattice.cells[axis] = cells[axis];
        lattice.origin[axis] = ORIGIN[axis];
        lattice.spacing[axis] = SPACING[axis];
        lattice.length[axis] = SPACING[axis] * (double)cells[axis];
        lattice.periodic[axis] = periodic >> axis & 1;
    }
    return lattice;
}

Layouts all_layouts(const Lattice *lattice, int ranks, bool with_empty_boxes) {
    Layouts layouts = {0};
    for (int64_t x = 1; x <= ranks; x++)
        for (int64_t y = 1; x * y <= ranks; y++) {
            const int64_t z = ranks / (x * y);
            const bool fits = x <= lattice->cells[0] && y <= lattice->cells[1] && z <= lattice->cells[2];
            if (x * y * z != ranks || (lattice->dim == 2 && z > 1) || !(fits || with_empty_boxes))
                continue;
            CHECK(layouts.count < LENGTH(layouts.at), "%d ranks have too many layouts", ranks);
            layouts.at[layouts.count++] = (Layout){*lattice, {x, y, z}};
        }
    return layouts;
}

Text layout_text(const Layout *layout) {
    const Lattice *lattice = &layout->lattice;
    return text_format("%s cells in %s boxes, periodic (%d, %d, %d)", text_extent(lattice->cells, lattice->dim).text,
                       text_extent(layout->parts, lattice->dim).text, lattice->periodic[0], lattice->periodic[1],
                       lattice->periodic[2]);
}

int64_t cell_number(Box box, const int64_t cell[3]) {
    int64_t number = 0;
    for (int axis = 2; axis >= 0; axis--)
        number = number * box_extent(box, axis) + cell[axis] - box.low[axis];
    return number;
}

void numbered_cell(Box box, int64_t number, int64_t cell[3]) {
    for (int axis = 0; axis < 3; axis++) {
        const int64_t extent = box_extent(box, axis);
        CHECK(extent > 0, "an empty box has no cells");
        cell[axis] = box.low[axis] + number % extent;
        number /= extent;
    }
}

double scramble(int64_t key) {
    uint64_t bits = (uint64_t)key + 1;
    for (int round = 0; round < 3; round++) {
        bits *= 0x9e3779b97f4a7c15;
        bits ^= bits >> 29;
    }
    return ldexp((double)(bits >> 11), -52) - 1;
}
