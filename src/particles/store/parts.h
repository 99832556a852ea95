// The store's working memory for ghosts and for searching. Private to this folder.
#pragma once

#include "particles/store/store.h"

typedef struct Ghosts Ghosts;
Ghosts *ghosts_create(Team *team);
void ghosts_destroy(Ghosts *ghosts);

typedef struct Search Search;
Search *search_create(void);
void search_destroy(Search *search);

// Whatever lies in this box is further than `margin` from other ranks and from periodic faces.
Bounds store_interior(const Store *store, double margin);

static inline double store_diameter(const Store *store, int64_t row) {
    return store->diameter ? *(const real *)column_at(store->diameter, 0, row) : 0;
}
