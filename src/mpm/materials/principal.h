// For laws that are written along the principal axes of the strain. Private to this folder.
#pragma once

#include "mpm/materials/laws.h"

// The most registers that a law is given at once. Roots and quotients take long to arrive, so a law works in stages,
// each of which runs over them all.
enum { PRINCIPAL_BATCH = 8 };

// The values are in no order of size. In 2D the last is along z.
typedef struct Principal {
    Wide strain[3];       // in, of b - I; out, where it has yielded
    Wide stress[3];       // out
    WideMask has_yielded; // out; starts clear
} Principal;

// A Response's `respond`. Its `answer` fills in the principals, and all of a Matter but its two tensors.
void principal_respond(const Response *response, Matter lanes[], int count);
