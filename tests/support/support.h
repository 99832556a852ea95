// What the C tests share. Every test program runs under MPI, and a failure on any rank ends them all.
#pragma once

#include "core/real.h"
#include "core/team.h"
#include "domain/layout.h"

// cmocka.h needs these first.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

// cmocka passes every test a state, which these do not use.
#define TEST(name) static void name(__attribute__((unused)) void **state)

// All the ranks, between support_start() and support_finish().
extern Team world;

// If SLURRY_TEST_FILTER is set, only the tests whose names match it run; it may hold * and ?.
void support_start(void);
// Returns the program's exit code.
int support_finish(int failures);

// Names the case in hand, for the message of a failure inside a loop.
void describe_case(const char *format, ...) PRINTF_LIKE(1);

_Noreturn void fail_at(const char *file, int line, const char *format, ...) PRINTF_LIKE(3);
void check_near_at(const char *file, int line, double value, double expected, double tolerance);
void check_error_at(const char *file, int line, const Error *error, Status status, const char *words);

#define CHECK(condition, ...) ((condition) ? (void)0 : fail_at(__FILE__, __LINE__, __VA_ARGS__))
// NaN is near nothing.
#define CHECK_NEAR(value, expected, tolerance) check_near_at(__FILE__, __LINE__, value, expected, tolerance)
// The error has this status, and these words in its message.
#define CHECK_ERROR(error, status, words) check_error_at(__FILE__, __LINE__, error, status, words)

// Cells that are not cubes, away from the origin; 2D if cells[2] is 0. Bit `axis` of `periodic` makes that axis so.
Lattice sample_lattice(const int64_t cells[3], int periodic);

// Every way to cut a lattice into one box per rank.
typedef struct {
    int count;
    Layout at[64];
} Layouts;

Layouts all_layouts(const Lattice *lattice, int ranks, bool with_empty_boxes);
Text layout_text(const Layout *layout);

// Numbers the cells of a box, x fastest, and back.
int64_t cell_number(Box box, const int64_t cell[3]);
void numbered_cell(Box box, int64_t number, int64_t cell[3]);

// A number in [-1, 1) that looks random and depends on the key alone.
double scramble(int64_t key);
