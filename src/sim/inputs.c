#include "sim/inputs.h"

#include "core/random.h"
#include "core/text.h"
#include "io/input/triangles.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

// What one MPI message holds.
static const size_t MAX_BYTES = 2000000000;

enum { MOST_FILES = 10000 };

// What is kept of a file that is streamed, and read of it at a time. A whole number of a checksum's words.
enum { PIECE_BYTES = 1 << 20 };

// The sum starts as the length of the file.
static uint64_t checksum(uint64_t sum, const char *bytes, size_t length) {
    for (size_t at = 0; at < length; at += sizeof sum) {
        uint64_t word = 0;
        memcpy(&word, bytes + at, length - at < sizeof word ? length - at : sizeof word);
        sum = random_mix((sum + RANDOM_INCREMENT) ^ word);
    }
    return sum;
}

typedef struct {
    uint64_t checksum;
    int64_t length, line_count;
    double memory; // that each rank needs to read it
} Survey;

static void survey_pieces(FILE *stream, Survey *survey, char **start) {
    int64_t feeds = 0, returns = 0;
    bool ends_within_line = false;
    survey->checksum = (uint64_t)survey->length;
    *start = ALLOCATE(char, PIECE_BYTES + 1);
    char *later = ALLOCATE(char, PIECE_BYTES), *piece = *start;
    for (size_t length; (length = fread(piece, 1, PIECE_BYTES, stream)); piece = later) {
        survey->checksum = checksum(survey->checksum, piece, length);
        for (size_t i = 0; i < length; i++) {
            feeds += piece[i] == '\n';
            returns += piece[i] == '\r';
        }
        ends_within_line = piece[length - 1] > '\r';
    }
    survey->line_count = (feeds ? feeds : returns) + ends_within_line;
    free(later);
}

// Goes through a file without holding it. Returns its first piece, for the caller to free; NULL on failure.
static char *survey_file(const char *path, Survey *survey, Error *error) {
    struct stat status;
    FILE *stream = fopen(path, "rb");
    char *start = NULL;
    if (stream && fstat(fileno(stream), &status) == 0) {
        survey->length = status.st_size;
        survey_pieces(stream, survey, &start);
    }
    if (!start || ferror(stream)) {
        error_set(error, STATUS_INPUT, "cannot read %s: %s", path, strerror(errno));
        free(start);
        start = NULL;
    }
    if (stream)
        fclose(stream);
    return start;
}

static bool is_plain_file(const char *path, Error *error) {
    struct stat status;
    if (stat(path, &status) == 0)
        return S_ISREG(status.st_mode) ||
               error_set(error, STATUS_INPUT, "cannot read %s: it is not a plain file", path);
    return error_set(error, STATUS_INPUT, "cannot read %s: %s%s", path, strerror(errno),
                     strchr(path, '\\') ? "; write / between folders" : "");
}

static char *read_contents(const InputFile *file, Survey *survey, Error *error) {
    if (!is_plain_file(file->path, error))
        return NULL;
    if (file->is_streamed)
        return survey_file(file->path, survey, error);
    size_t length = 0;
    char *bytes = file_read(file->path, MAX_BYTES, &length, error);
    if (bytes)
        *survey = (Survey){checksum(length, bytes, length), (int64_t)length,
                           .memory = (double)length + triangles_memory_to_read(file->path, bytes, length)};
    return bytes;
}

static bool share_contents(Input *input, Team *team, Error *error) {
    InputFile *file = &input->file;
    Error cause = {0};
    Survey survey = {0};
    char *bytes = team->rank == 0 ? read_contents(file, &survey, &cause) : NULL;
    if (!team_agree(team, &cause))
        return error_at_key(error, input->key, "%s", cause.message);
    team_share(team, &survey, &(size_t){sizeof survey});
    if (survey.memory > PIECE_BYTES &&
        !team_check_memory(team, path_last_name(file->path).text, survey.memory, error)) {
        free(bytes);
        return false;
    }
    file->is_cut = file->is_streamed && survey.length > PIECE_BYTES;
    file->length = file->is_cut ? PIECE_BYTES : (size_t)survey.length;
    file->bytes = team_share(team, bytes, &(size_t){file->length + 1}); // with the zero after them
    file->line_count = survey.line_count;
    input->checksum = survey.checksum;
    return true;
}

bool inputs_read(Inputs *inputs, Team *team, Node *node, const char *key, InputFile *file, Error *error) {
    if (inputs->count == MOST_FILES)
        return error_at_key(error, key, "a case names at most %d files", MOST_FILES);
    Input input = {key, node, {node->text, .is_streamed = file->is_streamed}, .is_first = true};
    for (size_t i = 0; i < inputs->count && input.is_first; i++)
        if (strcmp(inputs->items[i].file.path, node->text) == 0 &&
            inputs->items[i].file.is_streamed == file->is_streamed)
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
    if (!file_exists(path))
        return false;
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
static bool holds(const char *path, const Input *input) {
    struct stat status;
    Survey survey = {0};
    char *start = lstat(path, &status) == 0 && S_ISREG(status.st_mode) ? survey_file(path, &survey, &(Error){0}) : NULL;
    const bool is_same = start && survey.checksum == input->checksum;
    free(start);
    return is_same;
}

static bool write_copy(const char *path, const Input *input, Error *error) {
    const InputFile *file = &input->file;
    if (!file->is_cut)
        return file_write(path, file->bytes, file->length, error);
    return file_copy(file->path, path, error) &&
           (holds(path, input) || error_set(error, STATUS_RESOURCE, "%s has changed since it was read", file->path));
}

// "inputs/wing.stl", then "inputs/wing-2.stl": the ending tells the format.
static Path copy_name(const char *path, int number) {
    const Path name = path_last_name(path);
    const char *dot = strrchr(name.text, '.'), *ending = dot ? dot : "";
    return path_format(INPUT_FOLDER "/%.*s%s%s", (int)(strlen(name.text) - strlen(ending)), name.text,
                       number > 1 ? text_format("-%d", number).text : "", ending);
}

static bool copy(const Inputs *inputs, const Input *input, const char *folder, Path *name, Error *error) {
    for (int number = 1;; number++) {
        *name = copy_name(input->file.path, number);
        const Path path = path_format("%s/%s", folder, name->text);
        if (holds(path.text, input))
            return true;
        if (!is_taken(path.text) && !inputs_include(inputs, path_partial(path.text).text))
            return file_make_folder(path_folder(path.text).text, error) && write_copy(path.text, input, error) &&
                   file_sync(path.text, error);
    }
}

bool inputs_copy(Inputs *inputs, const char *folder, Arena *arena, Error *error) {
    for (size_t i = 0; i < inputs->count; i++) {
        const Input *input = &inputs->items[i];
        if (!input->is_first)
            continue;
        Path name;
        if (!copy(inputs, input, folder, &name, error))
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
