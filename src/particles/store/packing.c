#include "particles/store/packing.h"

static size_t packed_bytes(const Columns *table, bool is_ghost) {
    size_t bytes = 0;
    for (size_t i = 0; i < table->strip_count; i++)
        bytes += !is_ghost || table->strips[i]->is_ghosted ? table->strips[i]->width : 0;
    return bytes;
}

// Each of these returns the end of what it has handled.
static char *pack(const Columns *table, int64_t row, bool is_ghost, char *packed) {
    for (size_t i = 0; i < table->strip_count; i++) {
        const Strip *strip = table->strips[i];
        if (is_ghost && !strip->is_ghosted)
            continue;
        strip_copy(packed, strip_row(strip, row), strip->width);
        packed += strip->width;
    }
    return packed;
}

static const char *unpack(Columns *table, bool is_ghost, const char *packed) {
    const int64_t row = table->count + table->ghost_count;
    if (row >= table->capacity)
        columns_reserve(table, row + 1);
    for (size_t i = 0; i < table->strip_count; i++) {
        const Strip *strip = table->strips[i];
        if (is_ghost && !strip->is_ghosted)
            continue;
        strip_copy(strip_row(strip, row), packed, strip->width);
        packed += strip->width;
    }
    ++*(is_ghost ? &table->ghost_count : &table->count);
    return packed;
}

void packing_write(const Columns *table, int64_t row, bool is_ghost, Post *post, int rank) {
    const Links *links = &table->links;
    const int64_t link_count = links->table ? column_integers(links->count)[row] : 0;
    const size_t link_bytes = link_count ? (size_t)link_count * packed_bytes(links->table, false) : 0;
    char *packed = pack(table, row, is_ghost, post_write(post, rank, packed_bytes(table, is_ghost) + link_bytes));
    for (int64_t i = 0; i < link_count; i++)
        packed = pack(links->table, column_integers(links->first)[row] + i, false, packed);
}

void packing_read(Columns *table, const Parcel *parcel, bool are_ghosts) {
    const Links *links = &table->links;
    for (const char *packed = parcel->bytes; parcel->length && packed < parcel->bytes + parcel->length;) {
        const int64_t row = table->count + table->ghost_count;
        packed = unpack(table, are_ghosts, packed);
        if (!links->table)
            continue;
        column_integers(links->first)[row] = links->table->count;
        for (int64_t i = 0; i < column_integers(links->count)[row]; i++)
            packed = unpack(links->table, false, packed);
    }
}
