// A set of particles as a snapshot holds it: a group with a dataset [n] or [n,width] for each column. Its likeness is a
// second group, NAME.surface, whose points repeat the values of their rows, and which the index then shows. A
// likeness that joins the rows themselves gives the first group its cells instead.
#pragma once

#include "io/archive/selection.h"
#include "io/output/xdmf.h"

typedef struct {
    Selection selection;
    Text index; // the name of its XDMF file
    int column_count;
    const Column **columns;   // `id` and `position` among them
    bool has_far_origin;      // so places need double precision
    const Likeness *likeness; // NULL if it has none, or that is left out
    // The cells that join its rows. Without any, each row is a cell.
    struct {
        int corners;
        Rows share;
        int64_t *points; // [share.count][corners]
    } joins;
} ShownSet;

// Collective. Takes the set's likeness. One that has a group of its own is left out unless it `is_wanted`.
void shown_set_choose_likeness(ShownSet *set, bool is_wanted, Team *team);
// Local.
void shown_set_destroy(ShownSet *set);

// Local. A bound on the size of its arrays.
int64_t shown_set_bytes(const ShownSet *set, int value_bytes);
// Collective. Returns whether a finite value on this rank is too large for `value_bytes`.
bool shown_set_write(const ShownSet *set, int value_bytes, Writer *writer);
// Local. `file` is relative to the index.
XdmfGrid shown_set_describe(const ShownSet *set, int value_bytes, const char *file);
