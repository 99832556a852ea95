// Terrain.
#include "fuzz.h"

#include "io/input/heights.h"

#include <math.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    Heights heights;
    Error error = {0};
    if (judge(heights_read("heights", (const char *)bytes, length, &heights, &error), &error))
        for (int64_t i = 0; i < heights.cells[0] * heights.cells[1]; i++)
            require(isfinite(heights.values[i]), "every height is finite");
    free(heights.values);
    return 0;
}
