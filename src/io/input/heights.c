#include "io/input/heights.h"

#include "core/memory.h"
#include "io/input/words.h"

#include <math.h>
#include <stdlib.h>

// Each key for x is followed by its twin for y.
enum { NCOLS, NROWS, XLLCORNER, YLLCORNER, XLLCENTER, YLLCENTER, DX, DY, CELLSIZE, NODATA, KEYS };
static const char *const KEY_NAMES[KEYS] = {"ncols",     "nrows", "xllcorner", "yllcorner", "xllcenter",
                                            "yllcenter", "dx",    "dy",        "cellsize",  "NODATA_value"};

typedef struct {
    bool has[KEYS];
    double value[KEYS];
} Header;

static int find_key(Word word) {
    int key = 0;
    while (key < KEYS && !word_is(word, KEY_NAMES[key]))
        key++;
    return key;
}

// Stops before the first height.
static bool read_header(Words *words, Header *header, Error *error) {
    for (;;) {
        Words ahead = *words;
        const Word word = words_next(&ahead);
        double number;
        if (word.length == 0 || word_to_number(word, &number))
            return true;
        const int key = find_key(word);
        if (key == KEYS)
            return error_set(error, STATUS_INPUT, "line %lld: %s is not a key of an ESRI ASCII grid", ahead.line,
                             word_quoted(word).text);
        if (header->has[key])
            return error_set(error, STATUS_INPUT, "line %lld: %s is given twice", ahead.line, KEY_NAMES[key]);
        const Word value = words_next_on_line(&ahead);
        if (!word_to_number(value, &header->value[key]) || (key != NODATA && !isfinite(header->value[key])))
            return error_set(error, STATUS_INPUT, "line %lld: expected a number after %s, found %s", ahead.line,
                             KEY_NAMES[key], word_quoted(value).text);
        header->has[key] = true;
        *words = ahead;
    }
}

static bool take_either(const Header *header, int key, int other, double *value, Error *error) {
    *value = header->value[header->has[key] ? key : other];
    return header->has[key] != header->has[other] ||
           error_set(error, STATUS_INPUT, "the header needs either %s or %s", KEY_NAMES[key], KEY_NAMES[other]);
}

static bool lay_out_axis(const Header *header, int axis, Heights *heights, Error *error) {
    const double cells = header->value[NCOLS + axis];
    if (cells < 1 || cells > INT32_MAX || cells != floor(cells))
        return error_set(error, STATUS_INPUT, "the header needs %s, a positive whole number", KEY_NAMES[NCOLS + axis]);
    heights->cells[axis] = (int64_t)cells;
    if (!take_either(header, XLLCORNER + axis, XLLCENTER + axis, &heights->first[axis], error) ||
        !take_either(header, CELLSIZE, DX + axis, &heights->spacing[axis], error))
        return false;
    if (header->has[XLLCORNER + axis])
        heights->first[axis] += heights->spacing[axis] / 2;
    return heights->spacing[axis] > 0 || error_set(error, STATUS_INPUT, "the size of a cell must be positive");
}

static bool refuse_count(const Heights *heights, const char *comparison, Error *error) {
    return error_set(error, STATUS_INPUT, "it holds %s heights than the %s that its header promises", comparison,
                     text_extent((int64_t[3]){heights->cells[0], heights->cells[1]}, 2).text);
}

// Programs print their mark for no data, often the lowest float, to a varying number of digits.
static bool is_missing(const Header *header, double height) {
    const double mark = header->has[NODATA] ? header->value[NODATA] : -9999;
    return isnan(height) || height == mark || (fabs(mark) > 1e30 && height / mark > 0.999);
}

// The file runs from north to south. A missing height becomes NaN.
static bool read_values(Words *words, const Header *header, Heights *heights, Error *error) {
    const int64_t columns = heights->cells[0], rows = heights->cells[1];
    if (columns * rows > words->end - words->at)
        return refuse_count(heights, "fewer", error);
    heights->values = ALLOCATE(double, columns *rows);
    for (int64_t n = 0; n < columns * rows; n++) {
        const Word word = words_next(words);
        double height;
        if (word.length == 0)
            return refuse_count(heights, "fewer", error);
        if (!word_to_number(word, &height) || (isinf(height) && !is_missing(header, height)))
            return error_set(error, STATUS_INPUT, "line %lld: expected a height, found %s", words->line,
                             word_quoted(word).text);
        heights->values[(rows - 1 - n / columns) * columns + n % columns] = is_missing(header, height) ? NAN : height;
    }
    return words_next(words).length == 0 || refuse_count(heights, "more", error);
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
static bool fill_missing(Heights *heights, Error *error) {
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
    return queued > 0 || error_set(error, STATUS_INPUT, "every height is NODATA");
}

bool heights_read(const char *name, const char *bytes, size_t length, Heights *heights, Error *error) {
    Words words = words_start(bytes, length);
    Header header = {0};
    *heights = (Heights){0};
    if (read_header(&words, &header, error) && lay_out_axis(&header, 0, heights, error) &&
        lay_out_axis(&header, 1, heights, error) && read_values(&words, &header, heights, error) &&
        fill_missing(heights, error))
        return true;
    free(heights->values);
    *heights = (Heights){0};
    return error_prefix(error, "%s: ", name);
}
