// An entry of `tables`.
#include "fuzz.h"

#include "io/input/table.h"

#include <math.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    Arena arena = {0};
    Error error = {0};
    Table table;
    if (judge(table_parse("table", (const char *)bytes, length, &arena, &table, &error), &error))
        for (size_t i = 0; i < table.count; i++) {
            const TableRow row = table.rows[i];
            require(isfinite(row.argument) && isfinite(row.value), "the rows are finite");
            require(i == 0 || row.argument > table.rows[i - 1].argument, "the first column rises");
            require(table_value(&table, row.argument) == row.value, "the function passes through the rows");
        }
    arena_free(&arena);
    return 0;
}
