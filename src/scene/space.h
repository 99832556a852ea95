// The domain as shapes see it.
#pragma once

#include "scene/scene.h"
#include "scene/shapes/shape.h"

Bounds domain_bounds(const Domain *domain);
double domain_longest(const Domain *domain);
Space domain_space(const Domain *domain);
