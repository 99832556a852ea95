#include "io/input/numeral.h"

#include "core/text.h"

#include <stdlib.h>
#include <string.h>

bool numeral_read(const char *text, double *number, const char **mark) {
    Text copy;
    char *end;
    memccpy(copy.text, text, '\0', sizeof copy.text);
    copy.text[sizeof copy.text - 1] = '\0';
    *mark = strpbrk(text, ".,");
    char *comma = strchr(copy.text, ',');
    if (comma)
        *comma = '.';
    *number = strtod(copy.text, &end);
    return *text && !text[end - copy.text] && !strpbrk(text, "xX");
}
