// What a case will cost on its ranks, as `slurry check` prints it. All local.
#pragma once

#include "sim/case.h"

#include <jansson.h>

void summary_print(const Case *loaded, FILE *stream);
void summary_print_json(const Case *loaded, FILE *stream);

// The sizes and methods that run.json repeats, and traffic in its form. For the caller to release.
json_t *summary_of_plan(const Case *loaded);
json_t *summary_of_traffic(Traffic traffic);
