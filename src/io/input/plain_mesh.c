#include "io/input/plain_mesh.h"

#include "io/input/words.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { STL_TITLE = 80, STL_HEADER = 84, STL_FACET = 50 };

// The time that Assimp takes to split a polygon grows with the square of its corners.
enum { MOST_CORNERS = 10000 };

typedef struct {
    Words words;
    PlainMesh *plain;
    long long vertices, faces;
    double low[3], high[3];
    Error *error;
} Copier;

static void put(Copier *copier, const char *text) {
    buffer_append(&copier->plain->contents, text, strlen(text));
}

static bool refuse_word(const Copier *copier, const char *expected, Word found) {
    if (copier->words.at == copier->words.end)
        return error_set(copier->error, STATUS_INPUT, "the file is cut short at line %lld: expected %s",
                         copier->words.line, expected);
    return error_set(copier->error, STATUS_INPUT, "line %lld: expected %s, found %s", copier->words.line, expected,
                     word_quoted(found).text);
}

// Assimp gathers the digits before the point in a 64-bit integer, and skips an OBJ vertex with a number that starts
// with a point.
static bool suits_assimp(Word number, double value) {
    return fabs(value) < 1e18 && *number.start != '.';
}

static bool copy_vertex(Copier *copier, const char *keyword) {
    put(copier, keyword);
    for (int axis = 0; axis < 3; axis++) {
        const Word word = words_next_on_line(&copier->words);
        const double origin = copier->plain->origin[axis];
        double value;
        if (!word_to_number(word, &value) || !(fabs(value) <= FLT_MAX))
            return refuse_word(copier, "a coordinate", word);
        copier->low[axis] = fmin(copier->low[axis], value);
        copier->high[axis] = fmax(copier->high[axis], value);
        put(copier, " ");
        if (origin == 0 && suits_assimp(word, value))
            buffer_append(&copier->plain->contents, word.start, word.length);
        else
            buffer_print(&copier->plain->contents, "%.9g", value - origin);
    }
    put(copier, "\n");
    copier->vertices++;
    return true;
}

// The normal is passed over: it is often zero, NaN or at odds with the vertices.
static bool copy_facet(Copier *copier) {
    const long long vertices_before = copier->vertices;
    put(copier, "facet normal 0 0 0\n");
    for (;;) {
        const Word word = words_next(&copier->words);
        const bool is_whole = copier->vertices == vertices_before + 3;
        if (is_whole && word_is(word, "endfacet"))
            return true;
        if (!is_whole && word_is(word, "vertex")) {
            if (!copy_vertex(copier, "vertex"))
                return false;
        } else if (word.length == 0 || word_is(word, "vertex") || word_is(word, "facet") || word_is(word, "endfacet")) {
            return refuse_word(copier, is_whole ? "endfacet" : "a vertex", word);
        }
    }
}

// All solids become one, since some programs write a solid for each patch of a surface.
static bool copy_text_stl(Copier *copier) {
    bool is_ended = false;
    put(copier, "solid mesh\n");
    for (Word word; (word = words_next(&copier->words)).length > 0;) {
        is_ended = word_is(word, "endsolid") || word_is(word, "end");
        if (is_ended || word_is(word, "solid") || word_is(word, "color"))
            words_skip_line(&copier->words);
        else if (!word_is(word, "facet"))
            return refuse_word(copier, "facet or endsolid", word);
        else if (copy_facet(copier))
            copier->faces++;
        else
            return false;
    }
    put(copier, "endsolid mesh\n");
    return is_ended || refuse_word(copier, "endsolid", (Word){0});
}

// A corner is "vertex/texture/normal". Vertices count from 1, or back from -1.
static bool copy_face(Copier *copier) {
    int corners = 0;
    Word word;
    put(copier, "f");
    for (; (word = words_next_on_line(&copier->words)).length > 0 && *word.start != '#'; corners++) {
        if (corners == MOST_CORNERS)
            return error_set(copier->error, STATUS_INPUT,
                             "line %lld: a polygon has at most %d corners; export triangles", copier->words.line,
                             MOST_CORNERS);
        const char *slash = memchr(word.start, '/', word.length);
        double index;
        if (!word_to_number((Word){word.start, slash ? (size_t)(slash - word.start) : word.length}, &index) ||
            index != floor(index) || index == 0 || fabs(index) > (double)copier->vertices)
            return refuse_word(copier, text_format("one of the %lld vertices so far", copier->vertices).text, word);
        buffer_print(&copier->plain->contents, " %lld", (long long)index);
    }
    put(copier, "\n");
    copier->faces++;
    return corners >= 3 || refuse_word(copier, "three vertices or more", word);
}

static bool copy_obj(Copier *copier) {
    if (!words_are_text(&copier->words))
        return error_set(copier->error, STATUS_INPUT, "it is not plain text; save it in ASCII or UTF-8");
    for (Word word; (word = words_next(&copier->words)).length > 0; words_skip_line(&copier->words)) {
        if (word_is(word, "surf"))
            return error_set(copier->error, STATUS_INPUT, "line %lld: a free-form surface; export polygons instead",
                             copier->words.line);
        if ((word_is(word, "v") && !copy_vertex(copier, "v")) || (word_is(word, "f") && !copy_face(copier)))
            return false;
    }
    return true;
}

// Moves the origin to the mesh along each axis where floats would resolve it poorly. Returns whether it moved.
static bool move_origin(const Copier *copier) {
    double size = 0;
    for (int axis = 0; axis < 3; axis++)
        size = fmax(size, copier->high[axis] - copier->low[axis]);
    bool has_moved = false;
    for (int axis = 0; axis < 3; axis++)
        if (fabs(copier->low[axis]) > 4 * size) {
            copier->plain->origin[axis] = copier->low[axis];
            has_moved = true;
        }
    return has_moved;
}

static bool refuse_empty(Error *error) {
    return error_set(error, STATUS_INPUT, "it holds no triangles");
}

static bool copy_text(bool (*copy)(Copier *), Words words, PlainMesh *plain, Error *error) {
    const Copier fresh = {.words = words,
                          .plain = plain,
                          .low = {INFINITY, INFINITY, INFINITY},
                          .high = {-INFINITY, -INFINITY, -INFINITY},
                          .error = error};
    Copier copier = fresh;
    if (!copy(&copier))
        return false;
    if (copier.faces == 0)
        return refuse_empty(error);
    if (!move_origin(&copier))
        return true;
    copier = fresh;
    plain->contents.length = 0;
    return copy(&copier);
}

// Some programs leave the count at zero, and some pad the file.
static bool copy_binary_stl(const char *bytes, size_t length, PlainMesh *plain, Error *error) {
    if (length < STL_HEADER)
        return error_set(error, STATUS_INPUT, "it does not start with 'solid', and is too short for a binary STL file");
    const size_t held = (length - STL_HEADER) / STL_FACET;
    uint32_t count;
    memcpy(&count, bytes + STL_TITLE, sizeof count);
    if (count == 0 && (length - STL_HEADER) % STL_FACET == 0)
        count = (uint32_t)held;
    if (count != held)
        return error_set(error, STATUS_INPUT,
                         "the file is %s, or is not STL: its binary header promises %u triangles, and it holds %zu",
                         count > held ? "cut short" : "too long", count, held);
    buffer_append(&plain->contents, bytes, STL_HEADER + held * STL_FACET);
    memset(plain->contents.bytes, 0, STL_TITLE);
    memcpy(plain->contents.bytes + STL_TITLE, &count, sizeof count);
    return count > 0 || refuse_empty(error);
}

// A binary file may start with "solid" too, but the count of its triangles holds a byte that text does not.
static bool is_text_stl(const char *bytes, size_t length) {
    Words words = words_start(bytes, length);
    return word_is(words_next(&words), "solid") &&
           (length < STL_HEADER || (unsigned char)bytes[STL_HEADER - 1] >= '\t');
}

MeshForm plain_mesh_form(const char *name, const char *bytes, size_t length) {
    const char *ending = strrchr(name, '.');
    if (ending && strcasecmp(ending, ".stl") == 0)
        return is_text_stl(bytes, length) ? MESH_TEXT_STL : MESH_BINARY_STL;
    return ending && strcasecmp(ending, ".obj") == 0 ? MESH_OBJ : MESH_NONE;
}

bool plain_mesh_make(const char *name, const char *bytes, size_t length, PlainMesh *plain, Error *error) {
    const MeshForm form = plain_mesh_form(name, bytes, length);
    *plain = (PlainMesh){.format = form == MESH_OBJ ? "obj" : "stl"};
    if (form == MESH_NONE)
        return error_set(error, STATUS_INPUT, "the name of a mesh must end in .stl or .obj");
    if (length == 0)
        return error_set(error, STATUS_INPUT, "the file is empty");
    if (length > INT32_MAX)
        return error_set(error, STATUS_INPUT, "a mesh file may have at most 2 GB");
    if (form != MESH_BINARY_STL)
        return copy_text(form == MESH_OBJ ? copy_obj : copy_text_stl, words_start(bytes, length), plain, error);
    return copy_binary_stl(bytes, length, plain, error);
}
