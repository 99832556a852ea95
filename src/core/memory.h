// Allocation. Large cases are refused beforehand, so a failure here ends the job rather than returning NULL.
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { CACHE_LINE = 64 };

// Zeroed and aligned to a cache line; large blocks ask for huge pages. Release with free().
void *memory_allocate(size_t count, size_t size) __attribute__((malloc, returns_nonnull));
#define ALLOCATE(type, count) ((type *)memory_allocate((size_t)(count), sizeof(type)))

// The same but not zeroed, so pages that are never written cost nothing.
void *memory_set_aside(size_t count, size_t size) __attribute__((malloc, returns_nonnull));

// Makes room for `needed` elements, keeping the contents. `capacity` grows geometrically.
void *memory_reserve(void *array, size_t *capacity, size_t needed, size_t size) __attribute__((returns_nonnull));

// What the processes of this node may still take, by the kernel's estimate and the job's control groups.
double memory_available_on_node(void);
// What this process may still take under `ulimit -v`.
double memory_available_to_process(void);
// This process's largest resident size so far.
double memory_peak(void);

// Many small objects with one lifetime.
typedef struct {
    void **objects;
    size_t count, capacity;
} Arena;

void *arena_allocate(Arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));
char *arena_copy_text(Arena *arena, const char *text);
void arena_free(Arena *arena);
