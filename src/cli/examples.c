#include "cli/examples.h"

#include "cli/arguments.h"
#include "core/text.h"
#include "io/file.h"

#include <string.h>

void examples_list(FILE *stream) {
    for (const Example *example = EXAMPLES; example->name; example++) {
        const char *description = example->text + strspn(example->text, "# ");
        fprintf(stream, "%-16s %.*s\n", example->name, (int)strcspn(description, "\n"), description);
    }
    fputs("\n`slurry init NAME` writes NAME.yaml here.\n", stream);
}

static slurry_status write_example(const Example *example, const char *path, FILE *stream, slurry_error *error) {
    Error failure = {0};
    if (file_exists(path))
        return refuse(error, "%s already exists, and was left as it is", path);
    if (!file_write(path, example->text, strlen(example->text), &failure)) {
        refuse(error, "%s", failure.message);
        return SLURRY_RESOURCE_FAILURE;
    }
    fprintf(stream, "Wrote %s. Run it with: slurry run %s\n", path, path);
    return SLURRY_OK;
}

slurry_status examples_write(const char *name, FILE *stream, slurry_error *error) {
    Spelling spelling = {.word = name};
    for (const Example *example = EXAMPLES; example->name; example++) {
        const Path path = path_format("%s.yaml", example->name);
        if (strcmp(name, example->name) == 0 || strcmp(name, path.text) == 0)
            return write_example(example, path.text, stream, error);
        spelling_consider(&spelling, example->name);
    }
    return refuse(error, "there is no example '%s'; the nearest is '%s'", name, spelling.nearest);
}
