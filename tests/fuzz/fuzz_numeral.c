// A number, against the C library.
#include "fuzz.h"

#include "io/input/numeral.h"

#include <math.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    char *text = copy_as_text(bytes, length), *end;
    const char *mark;
    double number;
    if (numeral_read(text, &number, &mark)) {
        if (mark)
            text[mark - text] = '.';
        const double expected = strtod(text, &end);
        require(!*end &&
                    (isnan(expected) ? isnan(number) : number == expected && !signbit(number) == !signbit(expected)),
                "a number has the bits that strtod() gives");
    }
    free(text);
    return 0;
}
