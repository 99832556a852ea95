// Each line is a word of the command line, such as the value of --wall-time.
#include "fuzz.h"

#include "cli/arguments.h"

#include <getopt.h>

enum { MOST_WORDS = 16 };

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    char *text = copy_as_text(bytes, length), *words[MOST_WORDS + 2] = {"slurry"};
    Arguments arguments;
    slurry_error error = {""};
    optind = 0; // makes getopt start afresh
    const slurry_status status =
        arguments_parse(1 + split_lines(text, words + 1, MOST_WORDS), words, &arguments, &error);
    require(status == SLURRY_OK ? arguments.output.wall_seconds >= 0 : error.message[0] != '\0',
            "arguments are either read, or refused with a message");
    arguments_destroy(&arguments);
    free(text);
    return 0;
}
