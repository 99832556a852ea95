// The columns of the history: the models' monitors, with those of one name added up. Local.
#pragma once

#include "core/model.h"
#include "io/file.h"

typedef struct {
    struct Term *terms;
    int term_count, count;
} Monitors;

Monitors monitors_create(Models models);
void monitors_destroy(Monitors *monitors);

// Each name after a comma.
void monitors_print_names(const Monitors *monitors, Buffer *header);
// -1 if there is none.
int monitors_find(const Monitors *monitors, const char *name);
// As the models last measured them.
double monitors_value(const Monitors *monitors, int column);
void monitors_read(const Monitors *monitors, double values[]);
