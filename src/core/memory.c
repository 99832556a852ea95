#include "core/memory.h"

#include "core/text.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum { HUGE_PAGE = 2 << 20, WATCHED_BYTES = 32 << 20 };

static void *checked(void *pointer, size_t count, size_t size) {
    if (!pointer)
        error_abort(STATUS_RESOURCE, "out of memory: cannot allocate %.0f bytes", (double)count * (double)size);
    return pointer;
}

// The kernel lends more than it has, and kills the process that then touches it.
static void check_room(size_t bytes) {
    const double available = bytes < WATCHED_BYTES ? INFINITY : memory_available_on_node();
    if ((double)bytes > available)
        error_abort(STATUS_RESOURCE, "too little memory: another %s is needed, but the node has only %s left",
                    text_bytes((double)bytes).text, text_bytes(fmax(available, 0)).text);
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

// In pieces, since the node's other ranks may be taking theirs at the same time.
void *memory_allocate(size_t count, size_t size) {
    char *block = memory_set_aside(count, size);
    for (size_t done = 0, bytes = count * size; done < bytes; done += WATCHED_BYTES) {
        check_room(bytes - done);
        memset(block + done, 0, bytes - done < WATCHED_BYTES ? bytes - done : WATCHED_BYTES);
    }
    return block;
}

void *memory_reserve(void *array, size_t *capacity, size_t needed, size_t size) {
    if (array && needed <= *capacity)
        return array;
    const size_t before = *capacity;
    *capacity = needed > 2 * before ? needed : 2 * before + 1;
    check_room((*capacity - before) * size);
    return checked(reallocarray(array, *capacity, size), *capacity, size);
}

// The first version of control groups writes about 2^63 for none.
static const double NO_LIMIT = 0x1p62;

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
static double group_room(const char *mount, const char *group, const char *limit_file, const char *used_label) {
    char folder[PATH_MAX + 64];
    snprintf(folder, sizeof folder, "%s%s", mount, group);
    double room = INFINITY;
    for (; strlen(folder) >= strlen(mount); *strrchr(folder, '/') = '\0') {
        const double limit = read_number(folder, limit_file, "");
        const double used = limit < NO_LIMIT ? read_number(folder, "memory.stat", used_label) : 0;
        room = fmin(room, limit - (isfinite(used) ? used : 0));
    }
    return room;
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
            available = fmin(available,
                             group_room("/sys/fs/cgroup/memory", version_1 + 8, "memory.limit_in_bytes", "total_rss "));
        else if (strncmp(line, "0::", 3) == 0)
            available = fmin(available, group_room("/sys/fs/cgroup", line + 3, "memory.max", "anon "));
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
