#include "sim/output/monitors.h"

#include "core/memory.h"

#include <stdlib.h>
#include <string.h>

typedef struct Term {
    const Number *number;
    int column;
    bool is_first; // of that column
} Term;

int monitors_find(const Monitors *monitors, const char *name) {
    for (int i = 0; i < monitors->term_count; i++)
        if (strcmp(monitors->terms[i].number->name, name) == 0)
            return monitors->terms[i].column;
    return -1;
}

static void add_term(Monitors *monitors, const Number *number) {
    const int known = monitors_find(monitors, number->name), column = known < 0 ? monitors->count : known;
    monitors->terms[monitors->term_count++] = (Term){number, column, column == monitors->count};
    monitors->count += column == monitors->count;
}

Monitors monitors_create(Models models) {
    size_t numbers = 0;
    for (int i = 0; i < models.count; i++)
        numbers += models.items[i].state->number_count;
    Monitors monitors = {ALLOCATE(Term, numbers)};
    for (int i = 0; i < models.count; i++) {
        const State *state = models.items[i].state;
        for (size_t n = 0; n < state->number_count; n++)
            if (state->numbers[n].flags & NUMBER_MONITORED)
                add_term(&monitors, &state->numbers[n]);
    }
    return monitors;
}

void monitors_destroy(Monitors *monitors) {
    free(monitors->terms);
}

void monitors_print_names(const Monitors *monitors, Buffer *header) {
    for (int i = 0; i < monitors->term_count; i++)
        if (monitors->terms[i].is_first)
            buffer_print(header, ",%s", monitors->terms[i].number->name);
}

void monitors_read(const Monitors *monitors, double values[]) {
    for (const Term *term = monitors->terms; term < monitors->terms + monitors->term_count; term++) {
        const Number *number = term->number;
        const double value =
            number->flags & NUMBER_IS_COUNT ? (double)*(const int64_t *)number->value : *(const double *)number->value;
        values[term->column] = term->is_first ? value : values[term->column] + value;
    }
}

double monitors_value(const Monitors *monitors, int column) {
    double *values = ALLOCATE(double, monitors->count);
    monitors_read(monitors, values);
    const double value = values[column];
    free(values);
    return value;
}
