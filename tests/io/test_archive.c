// The files lie in the working directory, which under CTest is in the build folder.
#include "core/memory.h"
#include "io/archive/reader.h"
#include "io/archive/writer.h"
#include "io/file.h"
#include "support/support.h"

#include <stdlib.h>

static const Box WHOLE = {.high = {7, 4, 5}};

static Path test_path(void) {
    return path_format("test_archive_%d.h5", world.size);
}

static void gather(const void *source, Box piece, void *values) {
    (void)source;
    for (int64_t i = 0; i < box_volume(piece); i++) {
        int64_t cell[3];
        numbered_cell(piece, i, cell);
        ((double *)values)[i] = scramble(cell_number(WHOLE, cell));
    }
}

static void write_sample(Box mine, int64_t piece_cells) {
    const Path path = test_path();
    Error error = {0};
    Writer writer = {&world, path.text, .is_guarded = true, .piece_cells = piece_cells};
    CHECK(writer_open(&writer, box_volume(WHOLE) * (int64_t)sizeof(double), 4, &error), "%s", error.message);
    writer_add_attribute(&writer, "time", H5T_NATIVE_DOUBLE, &(double){0.25});
    writer_add_list(&writer, "text", H5T_NATIVE_UCHAR, "words", 5);
    writer_begin_group(&writer, "model");
    writer_add_attribute(&writer, "count", H5T_NATIVE_INT, &(int){3});
    writer_add_grid(&writer, &(GridArray){"values", WHOLE, mine, 1, sizeof(double), gather});
    CHECK(writer_close(&writer, &error), "%s", error.message);
}

static char *read_bytes(size_t *length) {
    Error error = {0};
    char *bytes = file_read(test_path().text, SIZE_MAX, length, &error);
    CHECK(bytes, "%s", error.message);
    MPI_Barrier(world.comm);
    return bytes;
}

static void write_on_one_rank(void) {
    write_sample(world.rank == world.size - 1 ? WHOLE : (Box){0}, 0);
}

TEST(values_read_back_where_they_were_written) {
    write_on_one_rank();
    const Path path = test_path();
    const Box part = {{2, 1, 3}, {6, 3, 5}};
    double values[16], expected[16];
    Reader reader = reader_open(path.text);
    reader_get_box(&reader, "model/values", part, H5T_NATIVE_DOUBLE, values);
    assert_true(reader_close(&reader, &(Error){0}));
    gather(NULL, part, expected);
    assert_memory_equal(values, expected, sizeof values);
    assert_null(reader_find_damage(&world, path.text));
}

TEST(the_file_is_the_same_for_every_layout_and_size_of_transfer) {
    static const int64_t CAPS[] = {3, 15, 60, 1};
    size_t length, other_length;
    write_on_one_rank();
    char *expected = read_bytes(&length);
    const Lattice lattice = sample_lattice(WHOLE.high, 0);
    const Layouts layouts = all_layouts(&lattice, world.size, true);
    for (int i = 0; i < layouts.count + LENGTH(CAPS) - 1; i++) {
        const Layout *layout = &layouts.at[i % layouts.count];
        describe_case("%s in pieces of %d", layout_text(layout).text, (int)CAPS[i % LENGTH(CAPS)]);
        write_sample(layout_box(layout, world.rank), CAPS[i % LENGTH(CAPS)]);
        char *bytes = read_bytes(&other_length);
        assert_int_equal(other_length, length);
        assert_memory_equal(bytes, expected, length);
        free(bytes);
    }
    free(expected);
}

static void check_damage_is_found(const char *bytes, size_t length) {
    if (world.rank == 0)
        assert_true(file_write(test_path().text, bytes, length, &(Error){0}));
    MPI_Barrier(world.comm);
    CHECK(reader_find_damage(&world, test_path().text), "it passed for whole");
}

TEST(every_flipped_byte_and_every_cut_is_found) {
    size_t length;
    write_on_one_rank();
    char *bytes = read_bytes(&length);
    for (size_t at = 0; at < length; at += world.size == 1 ? 1 : 37) {
        describe_case("byte %zu of %zu", at, length);
        const char original = bytes[at];
        bytes[at] = (char)(original ^ 1 << at % 8);
        check_damage_is_found(bytes, length);
        bytes[at] = original;
        if (at % 7 == 0)
            check_damage_is_found(bytes, at);
    }
    free(bytes);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_read_back_where_they_were_written),
        cmocka_unit_test(the_file_is_the_same_for_every_layout_and_size_of_transfer),
        cmocka_unit_test(every_flipped_byte_and_every_cut_is_found),
    };
    support_start();
    return support_finish(cmocka_run_group_tests(tests, NULL, NULL));
}
