// The domain as shapes see it.
#pragma once

#include "scene/scene.h"
#include "scene/shapes/shape.h"

Bounds domain_bounds(const Domain *domain);
double domain_longest(const Domain *domain);
double domain_shortest(const Domain *domain);
static inline bool domain_has_cells(const Domain *domain) {
    return domain->cells[0] > 0;
}

// Those of the case or, if it has none, of a nominal grid at whose resolution shapes are searched and drawn.
int64_t domain_cells(const Domain *domain, int axis);
Space domain_space(const Domain *domain);
