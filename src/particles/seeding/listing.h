// A particle file: a row for each particle, and a column for each value that it is given.
#pragma once

#include "io/input/records.h"
#include "particles/seeding/region.h"
#include "particles/seeding/seeding.h"

// What the start of the file tells.
typedef struct Preview {
    RecordHeader header;
    double count;    // exact unless the file is long and has rows that are blank
    double diameter; // the mean of the first rows; 0 if they have none
    Error fault;     // in those rows; it waits until the names are known to be right
} Preview;

// Local, while the case is being read. Fails if there is no header with the coordinates.
bool listing_preview(const InputFile *file, const char *key, int dim, Preview *preview, Error *error);

// Local. Checks it for a set with the columns of this table: `wholly`, or as far as the preview goes.
bool listing_check(const Region *region, const Placement *place, const Columns *table, bool wholly, const char *key,
                   Error *error);

// Collective. Rank 0 reads, and deals out the rows a few at a time.
bool listing_place(Population *population, Set *set, const Region *region, const char *key, Error *error);
