// A grid of heights from an ESRI ASCII file.
#pragma once

#include "core/error.h"

#include <stddef.h>
#include <stdint.h>

typedef struct {
    int64_t cells[2];
    double first[2]; // the centre of the south-western cell
    double spacing[2];
    double *values; // west to east, then south to north; for the caller to free
} Heights;

// Cells without data are filled from their neighbours. `name` starts every message.
bool heights_read(const char *name, const char *bytes, size_t length, Heights *heights, Error *error);
