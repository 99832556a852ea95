// Each line is the argument of a --set.
#include "fuzz.h"

static const char CASE[] = "constants: {Re: 100}\n"
                           "domain: {size: [1, 1], cells: [8, 8], boundaries: {y_max: {velocity: [1, 0]}}}\n"
                           "fluid: {kinematic_viscosity: 1/Re}\n"
                           "time: {end: 1}\n";

enum { MOST_OVERRIDES = 16 };

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    char *text = copy_as_text(bytes, length), *overrides[MOST_OVERRIDES];
    check_case(CASE, overrides, split_lines(text, overrides, MOST_OVERRIDES));
    free(text);
    return 0;
}
