// All the places at which a ball touches the obstacles. Local.
#pragma once

#include "scene/obstacles.h"

enum { MOST_OBSTACLE_TOUCHES = 4 };

// Each separate patch of surface within `radius` of the centre, as obstacles_nearest() would give it if it were the
// only one. The nearest comes first. Returns how many.
int obstacles_touching(const Obstacles *obstacles, int dim, Vector centre, double radius,
                       Nearest touches[MOST_OBSTACLE_TOUCHES]);
