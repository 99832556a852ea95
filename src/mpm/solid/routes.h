// The ways between the copies of nodes and their homes. Private to the background.
#pragma once

#include "mpm/solid/background.h"

typedef struct Routes Routes;

Routes *routes_create(Team *team);
void routes_destroy(Routes *routes);
// Collective. Once the tiles have their blocks; adds those that are only homes.
void routes_plan(Background *background);

// background.c. The index of a node, whose block is added if need be.
int32_t background_enter(Background *background, Node node);
