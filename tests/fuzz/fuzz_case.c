// A case file, from its text to its plan.
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    char *text = copy_as_text(bytes, length);
    check_case(text, NULL, 0);
    free(text);
    return 0;
}
