// The files lie in the working directory, which under CTest is in the build folder.
#include "io/file.h"
#include "support/support.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static const char PATH[] = "test_file.txt", ORIGINAL[] = "<a>\n</a>\n", LONGER_END[] = "<b/>\n</a>\n";
enum { END_LENGTH = 5 };

static void write_original(void) {
    Error error = {0};
    CHECK(file_write(PATH, ORIGINAL, strlen(ORIGINAL), &error), "%s", error.message);
}

static void check_contents_and_remove(const char *expected) {
    Error error = {0};
    size_t length;
    char *bytes = file_read(PATH, 100, &length, &error);
    CHECK(bytes, "%s", error.message);
    assert_int_equal(length, strlen(expected));
    assert_string_equal(bytes, expected);
    assert_false(file_exists(path_partial(PATH).text));
    assert_int_equal(unlink(PATH), 0);
    free(bytes);
}

// A limit on the size of files stands in for a full disk. Returns the previous limit.
static rlim_t limit_file_size(rlim_t bytes) {
    struct rlimit limit;
    signal(SIGXFSZ, SIG_IGN);
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &limit), 0);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){bytes, limit.rlim_max}), 0);
    return limit.rlim_cur;
}

TEST(extending_replaces_the_end_or_appends) {
    Error error = {0};
    write_original();
    assert_true(file_extend(PATH, END_LENGTH, LONGER_END, strlen(LONGER_END), &error));
    assert_true(file_extend(PATH, 0, "more\n", 5, &error));
    check_contents_and_remove("<a>\n<b/>\n</a>\nmore\n");
}

TEST(extending_on_a_full_disk_leaves_the_file_as_it_was) {
    for (size_t replaced = 0; replaced <= END_LENGTH; replaced += END_LENGTH)
        for (size_t room = 0; room < strlen(LONGER_END) - replaced; room++) {
            Error error = {0};
            write_original();
            const rlim_t usual = limit_file_size(strlen(ORIGINAL) + room);
            const bool extended = file_extend(PATH, replaced, LONGER_END, strlen(LONGER_END), &error);
            limit_file_size(usual);
            assert_false(extended);
            CHECK_ERROR(&error, STATUS_RESOURCE, PATH);
            check_contents_and_remove(ORIGINAL);
        }
}

TEST(writing_on_a_full_disk_keeps_the_old_file) {
    Error error = {0};
    write_original();
    const rlim_t usual = limit_file_size(3);
    const bool written = file_write(PATH, LONGER_END, strlen(LONGER_END), &error);
    limit_file_size(usual);
    assert_false(written);
    CHECK_ERROR(&error, STATUS_RESOURCE, PATH);
    check_contents_and_remove(ORIGINAL);
}

TEST(a_missing_file_is_not_extended) {
    Error error = {0};
    assert_false(file_extend("missing.txt", 0, "a", 1, &error));
    CHECK_ERROR(&error, STATUS_RESOURCE, "missing.txt");
    assert_false(file_exists("missing.txt"));
}

TEST(a_file_over_the_limit_is_not_read) {
    Error error = {0};
    size_t length;
    write_original();
    assert_null(file_read(PATH, strlen(ORIGINAL) - 1, &length, &error));
    CHECK_ERROR(&error, STATUS_INPUT, "larger than the limit");
    check_contents_and_remove(ORIGINAL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(extending_replaces_the_end_or_appends),
        cmocka_unit_test(extending_on_a_full_disk_leaves_the_file_as_it_was),
        cmocka_unit_test(writing_on_a_full_disk_keeps_the_old_file),
        cmocka_unit_test(a_missing_file_is_not_extended),
        cmocka_unit_test(a_file_over_the_limit_is_not_read),
    };
    support_start();
    return support_finish(cmocka_run_group_tests(tests, NULL, NULL));
}
