#include "sim/inputs.h"

#include "core/random.h"
#include "core/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

// What one MPI message holds.
static const size_t MAX_BYTES = 2000000000;

static uint64_t checksum(const char *bytes, size_t length) {
    uint64_t sum = length;
    for (size_t at = 0; at < length; at += sizeof sum) {
        uint64_t word = 0;
        memcpy(&word, bytes + at, length - at < sizeof word ? length - at : sizeof word);
        sum = random_mix((sum + RANDOM_INCREMENT) ^ word);
    }
    return sum;
}

static bool share_contents(Input *input, Team *team, Error *error) {
    Error cause = {0};
    size_t length = 0;
    char *bytes = team->rank == 0 ? file_read(input->file.path, MAX_BYTES, &length, &cause) : NULL;
    if (!team_agree(team, &cause))
        return error_at_key(error, input->key, "%s", cause.message);
    length++; // the zero after them
    input->file.bytes = team_share(team, bytes, &length);
    input->file.length = length - 1;
    input->checksum = checksum(input->file.bytes, input->file.length);
    return true;
}

bool inputs_read(Inputs *inputs, Team *team, Node *node, const char *key, InputFile *file, Error *error) {
    Input input = {key, node, {node->text}, .is_first = true};
    for (size_t i = 0; i < inputs->count && input.is_first; i++)
        if (strcmp(inputs->items[i].file.path, node->text) == 0)
            input = (Input){key, node, inputs->items[i].file, inputs->items[i].checksum};
    if (input.is_first && !share_contents(&input, team, error))
        return false;
    inputs->items = memory_reserve(inputs->items, &inputs->capacity, inputs->count + 1, sizeof(Input));
    inputs->items[inputs->count++] = input;
    *file = input.file;
    return true;
}

void inputs_forget_contents(Inputs *inputs) {
    for (size_t i = 0; i < inputs->count; i++) {
        if (inputs->items[i].is_first)
            free((char *)inputs->items[i].file.bytes);
        inputs->items[i].file.bytes = NULL;
    }
}

void inputs_destroy(Inputs *inputs) {
    inputs_forget_contents(inputs);
    free(inputs->items);
}

bool inputs_include(const Inputs *inputs, const char *path) {
    for (size_t i = 0; i < inputs->count; i++)
        if (inputs->items[i].is_first && file_is_same(inputs->items[i].file.path, path))
            return true;
    return false;
}

static bool is_taken(const char *path) {
    struct stat status;
    return lstat(path, &status) == 0;
}

// A link does not count, as it would break with its original.
static bool holds(const char *path, const InputFile *file) {
    struct stat status;
    if (lstat(path, &status) != 0 || !S_ISREG(status.st_mode) || (size_t)status.st_size != file->length)
        return false;
    size_t length = 0;
    char *bytes = file_read(path, file->length, &length, &(Error){0});
    const bool is_same = bytes && length == file->length && memcmp(bytes, file->bytes, length) == 0;
    free(bytes);
    return is_same;
}

// "inputs/wing.stl", then "inputs/wing-2.stl": the ending tells the format.
static Path copy_name(const char *path, int number) {
    const Path name = path_last_name(path);
    const char *dot = strrchr(name.text, '.'), *ending = dot ? dot : "";
    return path_format(INPUT_FOLDER "/%.*s%s%s", (int)(strlen(name.text) - strlen(ending)), name.text,
                       number > 1 ? text_format("-%d", number).text : "", ending);
}

static bool copy(const Inputs *inputs, const InputFile *file, const char *folder, Path *name, Error *error) {
    for (int number = 1;; number++) {
        *name = copy_name(file->path, number);
        const Path path = path_format("%s/%s", folder, name->text);
        if (holds(path.text, file))
            return true;
        if (!is_taken(path.text) && !inputs_include(inputs, path_partial(path.text).text))
            return file_make_folder(path_folder(path.text).text, error) &&
                   file_write(path.text, file->bytes, file->length, error) && file_sync(path.text, error);
    }
}

bool inputs_copy(Inputs *inputs, const char *folder, Arena *arena, Error *error) {
    for (size_t i = 0; i < inputs->count; i++) {
        const Input *input = &inputs->items[i];
        if (!input->is_first)
            continue;
        Path name;
        if (!copy(inputs, &input->file, folder, &name, error))
            return false;
        for (size_t j = i; j < inputs->count; j++)
            if (inputs->items[j].file.path == input->file.path)
                inputs->items[j].node->text = arena_copy_text(arena, name.text);
    }
    return true;
}

static Path note(const Input *input) {
    return path_format("# The contents of %s have the checksum %016" PRIx64 ".\n", input->key, input->checksum);
}

void inputs_note(const Inputs *inputs, Buffer *filled) {
    for (size_t i = 0; i < inputs->count; i++)
        buffer_print(filled, "%s", note(&inputs->items[i]).text);
}

const Input *inputs_find_changed(const Inputs *inputs, const char *filled) {
    for (size_t i = 0; i < inputs->count; i++)
        if (!strstr(filled, note(&inputs->items[i]).text))
            return &inputs->items[i];
    return NULL;
}
