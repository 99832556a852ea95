// A plan that moves cells from the boxes of one layout to those of another. With the same block on both sides it
// fills halos; with different ones it transposes, gathers or scatters.
#pragma once

#include "core/real.h"
#include "core/team.h"
#include "domain/block.h"

// How far past its own box each rank wants cells, through periodic faces too.
typedef struct {
    int low[3], high[3];
    bool corners; // also the cells beyond edges and corners
} Reach;

Reach reach_all_round(int dim, int width, bool corners);

typedef struct Exchange Exchange;

// Needs no communication. The team and both blocks must outlive the plan.
Exchange *exchange_create(Team *team, const Block *from, const Block *to, Reach reach);
void exchange_destroy(Exchange *exchange);

// The arrays that travel together: one message per neighbour carries them all.
typedef struct {
    int count;
    size_t element_size; // of a float or a double, or of several
    void *from[3], *to[3];
    bool has_records; // each element is several reals
} Cargo;

typedef enum {
    EXCHANGE_COPY,      // from -> to
    EXCHANGE_COPY_BACK, // to -> from, for a plan without reach
    EXCHANGE_ADD_BACK,  // from += to: the transpose of the copy, which returns what was deposited in halos
} ExchangeMode;

// Local. What one rank of any number would send in a copy with such a plan. The same pointer twice means a halo.
Traffic exchange_traffic(const Layout *from, const Layout *to, Reach reach, int rank, size_t bytes_per_cell);

// Collective.
void exchange_run(Exchange *exchange, ExchangeMode mode, const Cargo *cargo);
// Collective. Fills the halo of one array.
void exchange_fill(Exchange *exchange, void *array, size_t element_size);
