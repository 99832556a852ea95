// Numbers and the names of columns are ASCII, so UTF-8, Latin-1 and their like are all read as they are. Only UTF-16,
// which spreadsheets save as "Unicode text", needs decoding.
#include "io/input/lines.h"

#include "core/memory.h"
#include "io/input/words.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_LINE = 1 << 16, GULP = 1 << 16 };

// Two bytes of UTF-16 make up to three.
enum { TEXT_CAPACITY = LONGEST_LINE + 2 * GULP };

static bool refuse_length(const Sheet *sheet) {
    return sheet_refuse(sheet, text_format("a line has at most %d characters", LONGEST_LINE));
}

static bool refuse_unreadable(const Sheet *sheet) {
    error_set(sheet->error, STATUS_INPUT, "cannot read %s: %s", sheet->name, strerror(errno));
    return false;
}

static bool read_bytes(Lines *lines, const Sheet *sheet) {
    lines->byte_count += fread(lines->bytes + lines->byte_count, 1, GULP - lines->byte_count, lines->stream);
    return !ferror(lines->stream) || refuse_unreadable(sheet);
}

// Appends the bytes to the text. Those of a character that is not yet whole wait for the rest.
static bool decode(Lines *lines, const Sheet *sheet) {
    char *start = lines->end, *bytes = lines->bytes;
    bool is_text = true;
    if (lines->decoder) {
        size_t room = (size_t)(lines->text + TEXT_CAPACITY - start);
        is_text = iconv(lines->decoder, &bytes, &lines->byte_count, &lines->end, &room) == 0 || errno == EINVAL;
        memmove(lines->bytes, bytes, lines->byte_count);
    } else {
        lines->end = mempcpy(start, bytes, lines->byte_count);
        lines->byte_count = 0;
    }
    *lines->end = '\0';
    return (is_text && start + strlen(start) == lines->end) ||
           error_set(sheet->error, STATUS_INPUT, "%s is not text; save it as CSV", sheet->name);
}

static bool start(Lines *lines, const Sheet *sheet) {
    if (!lines->stream)
        return refuse_unreadable(sheet);
    lines->bytes = memory_set_aside(GULP, 1);
    lines->at = lines->end = lines->text = memory_set_aside(TEXT_CAPACITY + 1, 1);
    if (!read_bytes(lines, sheet))
        return false;
    if (lines->byte_count >= 2 && (!memcmp(lines->bytes, "\xFF\xFE", 2) || !memcmp(lines->bytes, "\xFE\xFF", 2))) {
        iconv_t decoder = iconv_open("UTF-8", "UTF-16");
        if ((intptr_t)decoder == -1)
            return error_set(sheet->error, STATUS_INPUT, "this system cannot read UTF-16; save %s as UTF-8",
                             sheet->name);
        lines->decoder = decoder;
    }
    if (!decode(lines, sheet))
        return false;
    lines->at += words_mark_length(lines->at, (size_t)(lines->end - lines->at));
    return true;
}

// Moves the unfinished line to the front, and puts more after it.
static bool refill(Lines *lines, const Sheet *sheet) {
    const size_t kept = (size_t)(lines->end - lines->at);
    if (kept > LONGEST_LINE + 1)
        return refuse_length(sheet);
    lines->at = memmove(lines->text, lines->at, kept);
    lines->end = lines->at + kept;
    return read_bytes(lines, sheet) && decode(lines, sheet);
}

static char *next_line(Lines *lines, Sheet *sheet) {
    char *stop;
    sheet->line++;
    // Only the byte after a \r tells whether that ends the line alone.
    while ((stop = lines->at + strcspn(lines->at, "\r\n")) + 1 >= lines->end && !feof(lines->stream))
        if (!refill(lines, sheet))
            return NULL;
    char *line = lines->at;
    if (line == lines->end || (stop - line > LONGEST_LINE && !refuse_length(sheet)))
        return NULL;
    lines->at = stop + (stop < lines->end) + (stop[0] == '\r' && stop[1] == '\n');
    *stop = '\0';
    return line;
}

char *lines_next(Lines *lines, Sheet *sheet) {
    if (!lines->text && !start(lines, sheet))
        return NULL;
    for (char *line; (line = next_line(lines, sheet));)
        if ((line = sheet_tidy(line)))
            return line;
    return NULL;
}

void lines_close(Lines *lines) {
    if (lines->stream)
        fclose(lines->stream);
    if (lines->decoder)
        iconv_close(lines->decoder);
    free(lines->bytes);
    free(lines->text);
}
