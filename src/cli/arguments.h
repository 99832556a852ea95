// The command line.
#pragma once

#include "bench/bench.h"
#include "slurry.h"

typedef enum {
    COMMAND_HELP,
    COMMAND_VERSION,
    COMMAND_RUN,
    COMMAND_CHECK,
    COMMAND_INIT,
    COMMAND_KEYS,
    COMMAND_BENCH
} Command;

typedef struct {
    Command command;
    const char *operand; // the case, example, section or benchmark
    slurry_case source;
    slurry_output output;
    int ranks; // 0 if not given
    bool json;
    slurry_keys_style keys_style;
    BenchOptions bench;
    const char **overrides;
} Arguments;

extern const char USAGE[];

// The result points into argv. Call arguments_destroy() whether or not it succeeds.
slurry_status arguments_parse(int argc, char **argv, Arguments *arguments, slurry_error *error);
void arguments_destroy(Arguments *arguments);

// Fills in the message and returns SLURRY_BAD_INPUT.
slurry_status refuse(slurry_error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));
