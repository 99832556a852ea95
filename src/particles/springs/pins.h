// Groups of nodes that are held in place, or moved as one. Local.
#pragma once

#include "particles/seeding/region.h"
#include "particles/springs/settings.h"

extern const Option PIN_OPTIONS[];

enum { NO_GROUP = -1 };

// A set's groups are numbered from 0, with that of `pinned` first.
int pins_group_count(const ClothSettings *own);
// That of a group's shape. `key` is the set's.
Text pins_group_key(const ClothSettings *own, int group, const char *key);
// The first group, from `group` on, that holds a node as it is drawn.
int pins_find_group(const ClothSettings *own, const Region *region, Vector drawn, int group);

bool pins_check_settings(const Scene *scene, const ClothSettings *own, Error *error);
// Also of those that were read in part.
void pins_destroy_settings(ClothSettings *own);

// Adds columns.
struct Pins *pins_create(Cloth *cloth);
void pins_destroy(struct Pins *pins);

// Pins a node, and gives it its group's velocity. A new one goes to where its group is at time zero, and one that is
// inherited is held from where it is.
void pins_hold(Cloth *cloth, int64_t row, int group, Vector drawn, bool is_inherited);
