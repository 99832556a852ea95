#include "core/columns.h"

#include "core/memory.h"
#include "core/simd.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Kernels may touch two registers past the last row. Those rows are zeroed whenever the table enters a new register.
enum { SPARE_ROWS = 3 * FLOAT_LANES };
// Strips are read at the same row, and would crowd into the same cache sets if they all started on a page.
enum { SKEW = 17 * CACHE_LINE };

Strip *columns_add_strip(Columns *table, size_t width, bool is_ghosted) {
    Strip *strip = ALLOCATE(Strip, 1);
    void *storage = memory_allocate(SPARE_ROWS, width);
    *strip = (Strip){storage, width, is_ghosted, storage};
    table->strips = memory_reserve(table->strips, &table->strip_capacity, table->strip_count + 1, sizeof(Strip *));
    return table->strips[table->strip_count++] = strip;
}

static Column *add_column(Columns *table, const char *name, int components, unsigned flags) {
    Column *column = ALLOCATE(Column, 1);
    *column = (Column){.components = components, .flags = flags};
    snprintf(column->name, sizeof column->name, "%s", name);
    table->list = memory_reserve(table->list, &table->column_capacity, table->column_count + 1, sizeof(Column *));
    return table->list[table->column_count++] = column;
}

Column *columns_add(Columns *table, const char *name, int components, unsigned flags) {
    Column *column = add_column(table, name, components, flags);
    for (int c = 0; c < components; c++)
        column->strips[c] = columns_add_strip(table, column_value_bytes(column), flags & COLUMN_GHOSTED);
    return column;
}

Column *columns_add_within(Columns *table, Strip *strip, size_t offset, const char *name, int components,
                           unsigned flags) {
    Column *column = add_column(table, name, components, flags);
    for (int c = 0; c < components; c++) {
        column->strips[c] = strip;
        column->offsets[c] = offset + (size_t)c * column_value_bytes(column);
    }
    return column;
}

Columns *columns_add_links(Columns *table) {
    table->links.first = columns_add(table, "first_link", 1, COLUMN_INTEGER);
    table->links.count = columns_add(table, "link_count", 1, COLUMN_INTEGER | COLUMN_GHOSTED | COLUMN_SAVED);
    return table->links.table = ALLOCATE(Columns, 1);
}

void columns_destroy(Columns *table) {
    if (table->links.table)
        columns_destroy(table->links.table);
    for (size_t i = 0; i < table->strip_count; i++) {
        free(table->strips[i]->storage);
        free(table->strips[i]);
    }
    for (size_t i = 0; i < table->column_count; i++)
        free(table->list[i]);
    free(table->links.table);
    free(table->strips);
    free(table->list);
}

Column *columns_find(const Columns *table, const char *name) {
    for (size_t i = 0; i < table->column_count; i++)
        if (strcmp(table->list[i]->name, name) == 0)
            return table->list[i];
    return NULL;
}

size_t columns_row_bytes(const Columns *table) {
    size_t bytes = 0;
    for (size_t i = 0; i < table->strip_count; i++)
        bytes += table->strips[i]->width;
    return bytes;
}

// Only the rows in use are copied, so the room beyond them costs no memory until it is needed.
void columns_reserve(Columns *table, int64_t rows) {
    const size_t used = (size_t)(table->count + table->ghost_count);
    const bool grows = rows > table->capacity;
    if (!grows && (size_t)rows / FLOAT_LANES <= used / FLOAT_LANES)
        return;
    if (grows)
        table->capacity = rows + rows / 2;
    for (size_t i = 0; i < table->strip_count; i++) {
        Strip *strip = table->strips[i];
        if (grows) {
            char *storage = memory_set_aside(i * SKEW + ((size_t)table->capacity + SPARE_ROWS) * strip->width, 1);
            strip->rows = memcpy(storage + i * SKEW, strip->rows, used * strip->width);
            free(strip->storage);
            strip->storage = storage;
        }
        if ((size_t)rows >= used)
            memset(strip_row(strip, rows), 0, SPARE_ROWS * strip->width);
    }
}

int64_t columns_append(Columns *table, int64_t count) {
    const int64_t first = table->count;
    table->ghost_count = 0;
    columns_reserve(table, first + count);
    for (size_t i = 0; i < table->strip_count; i++)
        if (count == 1 && table->strips[i]->width == sizeof(real)) // as in seeding, where a call would cost the most
            memset(strip_row(table->strips[i], first), 0, sizeof(real));
        else
            memset(strip_row(table->strips[i], first), 0, (size_t)count * table->strips[i]->width);
    table->count += count;
    return first;
}

void columns_copy_row(Columns *table, int64_t from, int64_t to) {
    for (size_t i = 0; i < table->strip_count && from != to; i++)
        strip_copy(strip_row(table->strips[i], to), strip_row(table->strips[i], from), table->strips[i]->width);
}

void strip_gather(const Strip *strip, const int32_t rows[], int64_t count, void *values) {
    const Strip from = *strip;
    for (int64_t i = 0; i < count; i++)
        strip_copy((char *)values + (size_t)i * from.width, strip_row(&from, rows[i]), from.width);
}

double columns_show_place(const Columns *table, int axis, double stored) {
    const double period = table->period[axis];
    const bool is_outside = period > 0 && (stored < 0 || stored >= period);
    return table->origin[axis] + (is_outside ? stored - period * floor(stored / period) : stored);
}

void columns_take(const Columns *table, const Column *column, int component, int64_t row, double shown) {
    column_set(column, component, row, column->flags & COLUMN_PLACE ? shown - table->origin[component] : shown);
}
