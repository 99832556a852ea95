// A hash table with linear probing, at most half full.
#include "mpm/solid/directory.h"

#include "core/memory.h"
#include "core/random.h"

#include <stdlib.h>
#include <string.h>

typedef struct DirectorySlot {
    int64_t key; // 0 if it is free
    int32_t number;
} Slot;

void directory_destroy(Directory *directory) {
    free(directory->slots);
}

void directory_clear(Directory *directory) {
    if (directory->count)
        memset(directory->slots, 0, directory->capacity * sizeof(Slot));
    directory->count = 0;
}

static Slot *slot_for(const Directory *directory, int64_t key) {
    size_t at = random_mix((uint64_t)key) & (directory->capacity - 1);
    while (directory->slots[at].key && directory->slots[at].key != key)
        at = (at + 1) & (directory->capacity - 1);
    return &directory->slots[at];
}

int32_t directory_find(const Directory *directory, int64_t key) {
    const Slot *slot = directory->count ? slot_for(directory, key) : NULL;
    return slot && slot->key ? slot->number : -1;
}

static void grow(Directory *directory) {
    const Directory old = *directory;
    directory->capacity = old.capacity ? 2 * old.capacity : 64;
    directory->slots = ALLOCATE(Slot, directory->capacity);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].key)
            *slot_for(directory, old.slots[i].key) = old.slots[i];
    free(old.slots);
}

int32_t directory_enter(Directory *directory, int64_t key) {
    if (2 * (size_t)directory->count >= directory->capacity)
        grow(directory);
    Slot *slot = slot_for(directory, key);
    if (!slot->key)
        *slot = (Slot){key, directory->count++};
    return slot->number;
}
