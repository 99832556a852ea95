// A particle file.
#include "fuzz.h"

#include "io/input/records.h"

#include <math.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    Records records;
    Error error = {0};
    FILE *stream = fmemopen((void *)bytes, length, "r");
    if (judge(records_open(&records, stream, "records", (const char *[]){"x", "y"}, &error), &error))
        for (double values[MOST_RECORD_COLUMNS]; records_next(&records, values);)
            for (int i = 0; i < records.header.count; i++)
                require(isfinite(values[i]), "the rows are finite");
    records_close(&records);
    return 0;
}
