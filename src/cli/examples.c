#include "cli/examples.h"

#include "cli/arguments.h"
#include "core/text.h"
#include "io/file.h"

#include <string.h>
#include <sys/stat.h>

void examples_list(FILE *stream) {
    for (const Example *example = EXAMPLE_CASES; example->name; example++) {
        const char *description = example->text + strspn(example->text, "# ");
        fprintf(stream, "%-16s %.*s\n", example->name, (int)strcspn(description, "\n"), description);
    }
    fputs("\n`slurry init NAME` writes NAME.yaml here.\n"
          "`slurry init jobs` writes the Slurm scripts into jobs/.\n"
          "`slurry init NAME.study` writes a study for slurry-lab, and its case:",
          stream);
    for (const Example *study = EXAMPLE_STUDIES; study->name; study++)
        fprintf(stream, " %s", study->name);
    fputc('\n', stream);
}

static bool check_absent(const char *path, Error *error) {
    return !file_exists(path) || error_set(error, STATUS_INPUT, "%s already exists, and was left as it is", path);
}

// For those who may read it.
static bool make_executable(const char *path, Error *error) {
    struct stat status;
    return (stat(path, &status) == 0 && chmod(path, status.st_mode | (status.st_mode & 0444) >> 2) == 0) ||
           file_error(error, "change the mode of", path);
}

static bool write_file(const Example *example, Error *error) {
    return check_absent(example->path, error) &&
           file_write(example->path, example->text, strlen(example->text), error) &&
           (strncmp(example->text, "#!", 2) != 0 || make_executable(example->path, error));
}

static bool write_case(const Example *example, FILE *stream, Error *error) {
    if (!write_file(example, error))
        return false;
    fprintf(stream, "Wrote %s. Run it with: slurry run %s\n", example->path, example->path);
    return true;
}

static bool write_study(const Example *study, FILE *stream, Error *error) {
    if (!check_absent(study->path, error))
        return false;
    for (const Example *example = EXAMPLE_CASES; example->name; example++) {
        if (!strstr(study->text, text_format("case: %s", example->path).text))
            continue;
        const bool exists = file_exists(example->path);
        if (!exists && !write_file(example, error))
            return false;
        fprintf(stream, "%s %s, which the study runs.\n", exists ? "Kept your" : "Wrote", example->path);
    }
    if (!write_file(study, error))
        return false;
    fprintf(stream, "Wrote %s. Run it with: slurry-lab study %s\n", study->path, study->path);
    return true;
}

static bool write_jobs(FILE *stream, Error *error) {
    for (const Example *script = EXAMPLE_JOBS; script->name; script++)
        if (!check_absent(script->path, error))
            return false;
    for (const Example *script = EXAMPLE_JOBS; script->name; script++)
        if (!file_make_folder("jobs", error) || !write_file(script, error))
            return false;
    fputs("Wrote jobs/. Describe your cluster in jobs/site.sh, and then: jobs/submit jobs/run.sbatch CASE DIR\n",
          stream);
    return true;
}

static const Example *find(const Example *table, Spelling *spelling) {
    for (const Example *example = table; example->name; example++) {
        if (strcmp(spelling->word, example->name) == 0 || strcmp(spelling->word, example->path) == 0)
            return example;
        spelling_consider(spelling, example->name);
    }
    return NULL;
}

static bool write_named(const char *name, FILE *stream, Error *error) {
    if (strcmp(name, "jobs") == 0)
        return write_jobs(stream, error);
    Spelling spelling = {.word = name};
    const Example *example = find(EXAMPLE_CASES, &spelling), *study = find(EXAMPLE_STUDIES, &spelling);
    if (example || study)
        return example ? write_case(example, stream, error) : write_study(study, stream, error);
    spelling_consider(&spelling, "jobs");
    return error_set(error, STATUS_INPUT, "there is no example '%s'; the nearest is '%s'", name, spelling.nearest);
}

slurry_status examples_write(const char *name, FILE *stream, slurry_error *error) {
    Error failure = {0};
    if (!write_named(name, stream, &failure))
        refuse(error, "%s", failure.message);
    return (slurry_status)failure.status;
}
