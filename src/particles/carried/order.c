#include "particles/carried/order.h"

enum { STEPS_BETWEEN_SORTS = 8 };

void order_keep(Population *population, const Carrier *carrier) {
    if (population->steps % STEPS_BETWEEN_SORTS != 0)
        return;
    const Phase outer = timer_enter(&population->team->timer, PHASE_NEIGHBOURS);
    Store *store = &population->store;
    real *const position[3] = {column_reals(store->position, 0), column_reals(store->position, 1),
                               column_reals(store->position, 2)};
    store_sort_by_keys(store, carrier_order(carrier, store->rows.count, position, store_keys(store)));
    timer_leave(&population->team->timer, outer);
}
