#include "core/buffer.h"
#include "io/input/table.h"
#include "support/support.h"

#include <stdlib.h>
#include <string.h>

static void check_tide(const char *bytes, size_t length) {
    Arena arena = {0};
    Table table;
    Error error = {0};
    describe_case("%s", bytes);
    CHECK(table_parse("tide.csv", bytes, length, &arena, &table, &error), "%s", error.message);
    const double expected[][2] = {{-9, -1.5}, {0, -1.5}, {0.25, 0.25}, {0.5, 2}, {1.5, 3}, {2.5, 4}, {9, 4}};
    for (int i = 0; i < LENGTH(expected); i++)
        CHECK_NEAR(table_value(&table, expected[i][0]), expected[i][1], 1e-15);
    arena_free(&arena);
}

TEST(table_is_read_however_it_was_saved) {
    static const char *const texts[] = {
        "0,-1.5\n0.5,2\n2.5,4",
        "\xEF\xBB\xBF"
        "0,-1.5\r\n0.5,2\r\n2.5,4\r\n",
        "Gauge 7\n\n\"time, s\",height\ns,m\n0, -1.5\n\n,\n0.5, 2\n# late\n2.5, 4e0\n\n",
        "sep=;\rt;h\xF6he\r0;-1,5;\r0,5;2;\r;;\r2,500;4;\r",
        "\"0\",\"\xE2\x88\x92"
        "1,5\"\n\"0,5\",\"2\"\n\"2,5\",\"4\"\n",
        "t\th\n0\t-1,5\n0,5\t2\n2,5\t4\n",
        "  0   -1.5\n  .5  +2\n  2.5  4.\n",
        "2.5,4\n0.5,2\n0,-1.5\n",
    };
    for (int i = 0; i < LENGTH(texts); i++)
        check_tide(texts[i], strlen(texts[i]));

    char wide[100] = "\xFF\xFE";
    for (size_t i = 0; texts[5][i]; i++)
        wide[2 + 2 * i] = texts[5][i];
    check_tide(wide, 2 + 2 * strlen(texts[5]));
}

// Each shift puts the end of what is read at a time somewhere else in a character or a line's ending.
TEST(lines_are_counted_across_the_pieces_of_a_long_file) {
    static const char ROW[] = "#\0\x3C\xD8\x2B\xDF\r\0\n"; // with its last zero, in UTF-16
    for (size_t shift = 0; shift < sizeof ROW / 2; shift++) {
        Buffer file = {0};
        buffer_append(&file, "\xFF\xFE \0 \0 \0 \0", 2 + 2 * shift);
        for (int row = 0; row < 20000; row++)
            buffer_append(&file, ROW, sizeof ROW);
        buffer_append(&file, "7", 2);
        Error error = {0};
        CHECK(!table_parse("tide.csv", file.bytes, file.length, &(Arena){0}, &(Table){0}, &error), "it was read");
        CHECK_ERROR(&error, STATUS_INPUT, ":20001: expected 2 columns");
        free(file.bytes);
    }
}

TEST(doubtful_table_is_refused_with_its_line) {
    static const char *const cases[][2] = {
        {"t,h\n0,5,1,5\n1,2\n", "tide.csv:2: expected 2 columns, found 4; numbers with decimal commas"},
        {"0,1\n1\n", ":2: expected 2 columns, found 1"},
        {"0,1\r\n\r\n1,n/a\r\n", ":3: expected a number, found 'n/a'"},
        {"O,1\n1,2\n2,3\n", ":1: expected a number, found 'O'"},
        {"0,1\n1,nan\n", ":2: expected a number"},
        {"0,1\n#N/A,2\n2,3\n", ":2: expected a number, found '#N/A'"},
        {"t,h\n,2\n1,3\n2,4\n", ":2: a number is missing"},
        {"0;1,5\n1.000;2\n", ":2: '1.000' has a '.'"},
        {"0;1\n1.000;2\n2.000;3\n", ":2: the '.' in '1.000' may mark decimals or thousands"},
        {"0,1\n\"1,000\",2\n", ":2: the ',' in '1,000' may mark decimals or thousands"},
        {"0;1\n1.200,5;2\n", ":2: expected a number, found '1.200,5'; leave out any marks between thousands"},
        {"0,1\n1,2\n1,3\n", ":3: 1 comes twice"},
        {"0,1\n2,2\n1,3\n", ":3: 1 after 2 is out of order"},
        {"t,h\n0,1\n", "at least 2 rows"},
        {"", "at least 2 rows"},
    };
    for (int i = 0; i < LENGTH(cases); i++) {
        Arena arena = {0};
        Error error = {0};
        describe_case("%s", cases[i][0]);
        CHECK(!table_parse("tide.csv", cases[i][0], strlen(cases[i][0]), &arena, &(Table){0}, &error), "it was read");
        CHECK_ERROR(&error, STATUS_INPUT, cases[i][1]);
        arena_free(&arena);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(table_is_read_however_it_was_saved),
        cmocka_unit_test(lines_are_counted_across_the_pieces_of_a_long_file),
        cmocka_unit_test(doubtful_table_is_refused_with_its_line),
    };
    support_start();
    return support_finish(cmocka_run_group_tests(tests, NULL, NULL));
}
