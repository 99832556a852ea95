#include "sim/census.h"

#include "io/archive/selection.h"

#include <string.h>

static void compare_batch(Census *census) {
    const int count = census->pending_count;
    double *most = census->pending, totals[CENSUS_BATCH];
    memcpy(totals, most, sizeof totals);
    team_sum(census->team, totals, count);
    team_max(census->team, most, count);
    for (int i = 0; i < count; i++) {
        census->particle_steps += totals[i];
        census->populated_steps += totals[i] > 0;
        census->imbalance_sum += totals[i] > 0 ? most[i] * census->team->size / totals[i] : 0;
    }
    census->pending_count = 0;
}

void census_take(Census *census) {
    int64_t count = 0;
    bool has_tables = false;
    for (int i = 0; i < census->models.count; i++) {
        const Columns *table = census->models.items[i].state->particles.table;
        has_tables |= table != NULL;
        count += table ? table->count : 0;
    }
    if (has_tables)
        census->pending[census->pending_count++] = (double)count;
    if (census->pending_count == CENSUS_BATCH)
        compare_batch(census);
}

int64_t census_settle(Census *census) {
    if (census->pending_count)
        compare_batch(census);
    uint64_t count = 0;
    for (const Model *model = census->models.items; model < census->models.items + census->models.count; model++) {
        const Particles *particles = &model->state->particles;
        for (int64_t row = 0; particles->table && row < particles->table->count; row++)
            count += !selection_has_left(model, row);
    }
    return (int64_t)team_sum_wrapping(census->team, count);
}

double census_imbalance(const Census *census) {
    return census->populated_steps > 0 ? census->imbalance_sum / census->populated_steps : 1;
}
