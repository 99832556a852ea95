// The example cases in configs/, which the build compiles into the program.
#pragma once

#include "slurry.h"

typedef struct {
    const char *name, *text; // the text's first line is a comment that describes it
} Example;

// Ends with an empty entry.
extern const Example EXAMPLES[];

void examples_list(FILE *stream);
// Writes NAME.yaml in the working folder, unless it exists.
slurry_status examples_write(const char *name, FILE *stream, slurry_error *error);
