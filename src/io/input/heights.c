#include "io/input/heights.h"

#include "core/memory.h"
#include "io/input/numeral.h"
#include "io/input/sheet.h"
#include "io/input/words.h"

#include <math.h>
#include <stdlib.h>

// Each key for x is followed by its twin for y.
enum { NCOLS, NROWS, XLLCORNER, YLLCORNER, XLLCENTER, YLLCENTER, DX, DY, CELLSIZE, NODATA, KEYS };
static const char *const KEY_NAMES[KEYS] = {"ncols",     "nrows", "xllcorner", "yllcorner", "xllcenter",
                                            "yllcenter", "dx",    "dy",        "cellsize",  "NODATA_value"};

typedef struct {
    Words words;
    Sheet sheet;
    bool has[KEYS];
    double value[KEYS];
} Reader;

// A fault of no one line.
static bool refuse(const Reader *reader, Text reason) {
    return error_set(reader->sheet.error, STATUS_INPUT, "%s: %s", reader->sheet.name, reason.text);
}

static Word take(Reader *reader, Word next(Words *)) {
    const Word word = next(&reader->words);
    reader->sheet.line = reader->words.line;
    return word;
}

// ArcGIS writes decimal commas where the system's language has them.
static bool to_number(Reader *reader, Word word, double *number) {
    char text[WORD_CAPACITY];
    const char *mark;
    return word_copy(word, text) && numeral_read(text, number, &mark) && sheet_accept_mark(&reader->sheet, text, mark);
}

static bool read_key(Reader *reader, Word word) {
    int key = 0;
    while (key < KEYS && !word_is(word, KEY_NAMES[key]))
        key++;
    if (key == KEYS)
        return sheet_refuse(&reader->sheet, text_format("%s is not a key of an ESRI ASCII grid, such as ncols",
                                                        word_quoted(word).text));
    if (reader->has[key])
        return sheet_refuse(&reader->sheet, text_format("%s is given twice", KEY_NAMES[key]));
    reader->has[key] = true;
    const Word value = take(reader, words_next_on_line);
    return (to_number(reader, value, &reader->value[key]) && (key == NODATA || isfinite(reader->value[key]))) ||
           sheet_refuse(&reader->sheet,
                        text_format("expected a number after %s, found %s", KEY_NAMES[key], word_quoted(value).text));
}

// Stops before the first height.
static bool read_header(Reader *reader) {
    if (!words_are_text(&reader->words))
        return refuse(reader, text_format("it is not plain text; save it as an ESRI ASCII grid, in ASCII or UTF-8"));
    for (;;) {
        const Words before = reader->words;
        const Word word = take(reader, words_next);
        if (word.length == 0 || to_number(reader, word, &(double){0})) {
            reader->words = before;
            return true;
        }
        if (!read_key(reader, word))
            return false;
    }
}

static bool take_either(const Reader *reader, int key, int other, double *value) {
    *value = reader->value[reader->has[key] ? key : other];
    return reader->has[key] != reader->has[other] ||
           refuse(reader, text_format("the header needs either %s or %s", KEY_NAMES[key], KEY_NAMES[other]));
}

static bool lay_out_axis(const Reader *reader, int axis, Heights *heights) {
    const double cells = reader->value[NCOLS + axis];
    if (cells < 1 || cells > INT32_MAX || cells != floor(cells))
        return refuse(reader, text_format("the header needs %s, a positive whole number", KEY_NAMES[NCOLS + axis]));
    heights->cells[axis] = (int64_t)cells;
    if (!take_either(reader, XLLCORNER + axis, XLLCENTER + axis, &heights->first[axis]) ||
        !take_either(reader, CELLSIZE, DX + axis, &heights->spacing[axis]))
        return false;
    if (reader->has[XLLCORNER + axis])
        heights->first[axis] += heights->spacing[axis] / 2;
    return heights->spacing[axis] > 0 || refuse(reader, text_format("the size of a cell must be positive"));
}

static bool refuse_count(const Reader *reader, const Heights *heights, const char *comparison) {
    return refuse(reader, text_format("it holds %s heights than the %s that its header promises", comparison,
                                      text_extent((int64_t[3]){heights->cells[0], heights->cells[1]}, 2).text));
}

// Programs print their mark for no data, often the lowest float, to a varying number of digits.
static bool is_missing(const Reader *reader, double height) {
    const double mark = reader->has[NODATA] ? reader->value[NODATA] : -9999;
    return isnan(height) || height == mark || (fabs(mark) > 1e30 && height / mark > 0.999);
}

// The file runs from north to south. A missing height becomes NaN.
static bool read_values(Reader *reader, Heights *heights) {
    const int64_t columns = heights->cells[0], rows = heights->cells[1];
    if (columns * rows > reader->words.end - reader->words.at)
        return refuse_count(reader, heights, "fewer");
    heights->values = ALLOCATE(double, columns *rows);
    for (int64_t n = 0; n < columns * rows; n++) {
        const Word word = take(reader, words_next);
        double height;
        if (word.length == 0)
            return refuse_count(reader, heights, "fewer");
        if (!to_number(reader, word, &height) || (isinf(height) && !is_missing(reader, height)))
            return sheet_refuse(&reader->sheet, text_format("expected a height, found %s", word_quoted(word).text));
        heights->values[(rows - 1 - n / columns) * columns + n % columns] = is_missing(reader, height) ? NAN : height;
    }
    return words_next(&reader->words).length ? refuse_count(reader, heights, "more") : sheet_finish(&reader->sheet);
}

// At an edge of the grid a cell stands in for the neighbour that it lacks.
static void find_neighbours(const Heights *heights, int64_t cell, int64_t neighbours[4]) {
    const int64_t columns = heights->cells[0], column = cell % columns, row = cell / columns;
    neighbours[0] = cell - (column > 0);
    neighbours[1] = cell + (column < columns - 1);
    neighbours[2] = cell - (row > 0) * columns;
    neighbours[3] = cell + (row < heights->cells[1] - 1) * columns;
}

// Works inwards from the data, ring by ring. A cell takes the mean of its neighbours in the ring before.
static bool fill_missing(const Reader *reader, Heights *heights) {
    const int64_t count = heights->cells[0] * heights->cells[1];
    int64_t *queue = ALLOCATE(int64_t, count), queued = 0;
    uint32_t *ring = ALLOCATE(uint32_t, count);
    uint8_t *shares = ALLOCATE(uint8_t, count);
    double *values = heights->values;
    for (int64_t cell = 0; cell < count; cell++)
        if (!isnan(values[cell]))
            queue[queued++] = cell;
    for (int64_t next = 0; next < queued; next++) {
        int64_t cell = queue[next], neighbours[4];
        find_neighbours(heights, cell, neighbours);
        for (int side = 0; side < 4; side++) {
            const int64_t other = neighbours[side];
            if (isnan(values[other])) {
                values[other] = 0;
                ring[other] = ring[cell] + 1;
                queue[queued++] = other;
            }
            if (ring[other] > ring[cell])
                values[other] += (values[cell] - values[other]) / ++shares[other];
        }
    }
    free(queue);
    free(ring);
    free(shares);
    return queued > 0 || refuse(reader, text_format("every height is NODATA"));
}

bool heights_read(const char *name, const char *bytes, size_t length, Heights *heights, Error *error) {
    Reader reader = {words_start(bytes, length), {name, error, .separator = ' '}};
    *heights = (Heights){0};
    if (read_header(&reader) && lay_out_axis(&reader, 0, heights) && lay_out_axis(&reader, 1, heights) &&
        read_values(&reader, heights) && fill_missing(&reader, heights))
        return true;
    free(heights->values);
    *heights = (Heights){0};
    return false;
}
