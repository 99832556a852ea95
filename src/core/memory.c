#include "core/memory.h"

#include "core/error.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum { HUGE_PAGE = 2 << 20 };

static void *checked(void *pointer, size_t count, size_t size) {
    if (!pointer)
        error_abort(STATUS_RESOURCE, "out of memory: cannot allocate %.0f bytes", (double)count * (double)size);
    return pointer;
}

void *memory_set_aside(size_t count, size_t size) {
    size_t bytes;
    void *pointer = NULL;
    if (!__builtin_mul_overflow(count, size, &bytes) &&
        posix_memalign(&pointer, bytes >= HUGE_PAGE ? HUGE_PAGE : CACHE_LINE, bytes ? bytes : 1) != 0)
        pointer = NULL;
    checked(pointer, count, size);
    if (bytes >= HUGE_PAGE)
        madvise(pointer, bytes, MADV_HUGEPAGE);
    return pointer;
}

void *memory_allocate(size_t count, size_t size) {
    return memset(memory_set_aside(count, size), 0, count * size);
}

void *memory_reserve(void *array, size_t *capacity, size_t needed, size_t size) {
    if (array && needed <= *capacity)
        return array;
    *capacity = needed > 2 * *capacity ? needed : 2 * *capacity + 1;
    return checked(reallocarray(array, *capacity, size), *capacity, size);
}

// The number after `label` at the start of a line, or infinity if there is none.
static double read_number(const char *folder, const char *name, const char *label) {
    char path[2 * PATH_MAX], line[256];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "r");
    if (!file)
        return INFINITY;
    double number = INFINITY;
    while (isinf(number) && fgets(line, sizeof line, file)) {
        if (strncmp(line, label, strlen(label)) != 0)
            continue;
        char *start = line + strlen(label), *end;
        const double parsed = strtod(start, &end);
        number = end > start ? parsed : INFINITY;
    }
    fclose(file);
    return number;
}

// Slurm sets the limit on the job's group, above the task's own, so every ancestor counts.
static double group_limit(const char *mount, const char *group, const char *limit_file) {
    char folder[PATH_MAX + 64];
    snprintf(folder, sizeof folder, "%s%s", mount, group);
    double limit = INFINITY;
    for (; strlen(folder) >= strlen(mount); *strrchr(folder, '/') = '\0')
        limit = fmin(limit, read_number(folder, limit_file, ""));
    return limit;
}

double memory_available_on_node(void) {
    double available = 1024 * read_number("/proc", "meminfo", "MemAvailable:");
    FILE *groups = fopen("/proc/self/cgroup", "r");
    if (!groups)
        return available;
    for (char line[PATH_MAX]; fgets(line, sizeof line, groups);) {
        line[strcspn(line, "\n")] = '\0';
        const char *version_1 = strstr(line, ":memory:");
        if (version_1)
            available = fmin(available, group_limit("/sys/fs/cgroup/memory", version_1 + 8, "memory.limit_in_bytes"));
        else if (strncmp(line, "0::", 3) == 0)
            available = fmin(available, group_limit("/sys/fs/cgroup", line + 3, "memory.max"));
    }
    fclose(groups);
    return available;
}

double memory_available_to_process(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return INFINITY;
    return (double)limit.rlim_cur - 1024 * read_number("/proc/self", "status", "VmSize:");
}

double memory_peak(void) {
    // getrusage() would also count the launcher's size from before exec.
    const double kibibytes = read_number("/proc/self", "status", "VmHWM:");
    return isfinite(kibibytes) ? 1024 * kibibytes : 0;
}

void *arena_allocate(Arena *arena, size_t count, size_t size) {
    arena->objects = memory_reserve(arena->objects, &arena->capacity, arena->count + 1, sizeof(void *));
    return arena->objects[arena->count++] = checked(calloc(count ? count : 1, size), count, size);
}

char *arena_copy_text(Arena *arena, const char *text) {
    const size_t bytes = strlen(text) + 1;
    return memcpy(arena_allocate(arena, bytes, 1), text, bytes);
}

void arena_free(Arena *arena) {
    for (size_t i = 0; i < arena->count; i++)
        free(arena->objects[i]);
    free(arena->objects);
    *arena = (Arena){0};
}
