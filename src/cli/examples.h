// `slurry init`: the cases and studies in configs/ and the scripts in jobs/, which the build compiles into the program.
#pragma once

#include "slurry.h"

typedef struct {
    const char *name; // as `slurry init` takes it
    const char *path, *text;
} Example;

// Each ends with an empty entry. The first line of a case or study is a comment that describes it.
extern const Example EXAMPLE_CASES[], EXAMPLE_STUDIES[], EXAMPLE_JOBS[];

void examples_list(FILE *stream);
// Writes into the working folder, and replaces no file.
slurry_status examples_write(const char *name, FILE *stream, slurry_error *error);
