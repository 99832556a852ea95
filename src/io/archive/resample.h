// Fields from a snapshot or checkpoint on another grid, by linear interpolation. Local to the calling rank.
#pragma once

#include "domain/block.h"
#include "io/archive/reader.h"

// Whether the group's grid reaches over all of `lattice`. A 2D grid reaches along all of z. Describes its extent.
bool resample_covers(Reader *reader, const char *group, const Lattice *lattice, Text *extent);

// Sets the field on the block's own cells and faces. Returns false if the group has no such field.
bool resample_field(Reader *reader, const char *group, const Block *block, const Field *field);
