// Sets of particles in checkpoints. Each has a group, with a dataset [n] for each component of each saved column,
// exactly as it is stored. The links of its rows follow each other in datasets that start with "links.", and what
// describes the table starts with "table.".
#pragma once

#include "io/archive/reader.h"
#include "io/archive/selection.h"

#define TABLE_ORIGIN "table.origin"
#define TABLE_PERIOD "table.period"
#define TABLE_LEAD "table.lead"
#define TABLE_HAS_LEFT "table.has_left" // for each row; absent if none can have

// Collective. Adds bounds on what all of a model's sets take, as for writer_open().
void saved_sets_measure(Team *team, const Particles *particles, int64_t *bytes, int64_t *objects);
// Collective. Starts the set's group and fills it.
void saved_sets_write(Writer *writer, const Model *model, int set);
// Collective. Fills an empty table.
void saved_sets_restore(Reader *reader, Team *team, Particles *particles);

// The rest serve those who read a set in another way, and are local unless marked.
// A run of a set's rows in a file, and where each goes in a table.
typedef struct {
    const char *group;
    int64_t first, count;
    const int64_t *rows; // NULL if they follow each other from `first_row` on
    int64_t first_row;
} SetPart;

static inline int64_t set_part_row(const SetPart *part, int64_t index) {
    return part->rows ? part->rows[index] : part->first_row + index;
}

// 0 if the file has no such set.
int saved_sets_dimension(Reader *reader, const char *name);
int64_t saved_sets_count(Reader *reader, const char *name);
// A rank's even share of a set, in a checkpoint or a snapshot. Appends its rows to the table, as members of `set`.
SetPart saved_sets_append_share(Reader *reader, const Team *team, const Particles *particles, int set);
// The path in the file of one component of a column.
Text saved_sets_dataset(const char *group, const Column *column, int component);
void saved_sets_read_column(Reader *reader, const SetPart *part, const Column *column);
// Collective, once the rows' counts of links are read. Appends their links to the table of those. A column of it that
// the file lacks stays zero.
void saved_sets_read_links(Reader *reader, Team *team, const SetPart *part, const Links *links);
