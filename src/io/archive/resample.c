#include "io/archive/resample.h"

#include "core/memory.h"

#include <math.h>
#include <stdlib.h>

// Of the domain's length: a size that was typed as 6.2832 is the same as 2*pi.
static const double COVER_SLACK = 1e-4;

static double *read_faces(Reader *reader, const char *group, int axis, int64_t *count) {
    return reader_get_list(reader, text_format("%s/%c", group, "xyz"[axis]).text, H5T_NATIVE_DOUBLE, count);
}

bool resample_covers(Reader *reader, const char *group, const Lattice *lattice, Text *extent) {
    double low[3], high[3];
    for (int axis = 0; axis < 3; axis++) {
        int64_t count;
        double *faces = read_faces(reader, group, axis, &count);
        low[axis] = faces[0];
        high[axis] = faces[count ? count - 1 : 0];
        free(faces);
    }
    const int dim = high[2] > low[2] ? 3 : 2;
    *extent = text_format("%s to %s", text_point(low, dim).text, text_point(high, dim).text);
    bool covers = dim <= lattice->dim;
    for (int axis = 0; axis < dim; axis++) {
        const double slack = COVER_SLACK * lattice->length[axis];
        covers &= low[axis] <= lattice->origin[axis] + slack &&
                  high[axis] >= lattice->origin[axis] + lattice->length[axis] - slack;
    }
    return covers;
}

// Where one of the new points lies among the old ones along an axis.
typedef struct {
    int64_t below, above;
    double fraction;
} Bracket;

// The old points are faces if there are as many as those, and otherwise centres.
static double *read_points(Reader *reader, const char *group, int axis, int64_t count) {
    int64_t face_count;
    double *points = read_faces(reader, group, axis, &face_count);
    reader->failed |= count < 1 || (count != face_count && count != face_count - 1);
    for (int64_t i = 0; count == face_count - 1 && i < count; i++)
        points[i] = (points[i] + points[i + 1]) / 2;
    return points;
}

// Past the outermost old points a vector goes on in a straight line, which keeps the shear at a wall. Other fields stay
// level, and so within their bounds.
static Bracket *find_brackets(const double *old, int64_t count, const Lattice *lattice, const Field *field,
                              int location, int axis, Box box) {
    Bracket *brackets = ALLOCATE(Bracket, box_extent(box, axis));
    int64_t below = 0;
    for (int64_t i = box.low[axis]; i < box.high[axis] && count > 1; i++) {
        const double face = lattice_face(lattice, axis, i);
        const double point = location == axis ? face : (face + lattice_face(lattice, axis, i + 1)) / 2;
        while (below + 2 < count && old[below + 1] <= point)
            below++;
        const double fraction = (point - old[below]) / (old[below + 1] - old[below]);
        brackets[i - box.low[axis]] =
            (Bracket){below, below + 1, field->components > 1 ? fraction : fmin(fmax(fraction, 0), 1)};
    }
    return brackets;
}

typedef struct {
    Box box;
    int components, component;
    double *values;
} Window;

static double blend(const Window *window, const Bracket at[3]) {
    double value = 0;
    for (int corner = 0; corner < 8; corner++) {
        int64_t index = 0;
        double weight = 1;
        for (int axis = 2; axis >= 0; axis--) {
            const bool above = corner >> axis & 1;
            index = index * box_extent(window->box, axis) + (above ? at[axis].above : at[axis].below) -
                    window->box.low[axis];
            weight *= above ? at[axis].fraction : 1 - at[axis].fraction;
        }
        value += weight * window->values[index * window->components + window->component];
    }
    return value;
}

// Goes layer by layer along the slowest axis, holding just the two old layers round each.
static void fill(Reader *reader, const char *dataset, Window window, Bracket *const brackets[3], const Block *block,
                 Box box, real *values) {
    const int slowest = block->dim - 1;
    for (int64_t layer = box.low[slowest]; layer < box.high[slowest]; layer++) {
        const Box part = box_layer(box, slowest, layer);
        for (int axis = 0; axis < 3; axis++) {
            window.box.low[axis] = brackets[axis][part.low[axis] - box.low[axis]].below;
            window.box.high[axis] = brackets[axis][part.high[axis] - 1 - box.low[axis]].above + 1;
        }
        window.values = ALLOCATE(double, box_volume(window.box) * window.components);
        reader_get_box(reader, dataset, window.box, H5T_NATIVE_DOUBLE, window.values);
        for (Row row = row_first(block, part); row.valid; row_next(&row))
            for (int64_t i = 0; i < row.length; i++)
                values[row.index + i] =
                    (real)blend(&window, (Bracket[]){brackets[0][i], brackets[1][row.cell[1] - box.low[1]],
                                                     brackets[2][row.cell[2] - box.low[2]]});
        free(window.values);
    }
}

static void resample_array(Reader *reader, const char *group, const char *dataset, const Block *block,
                           const Field *field, int component) {
    const Lattice *lattice = &block->layout.lattice;
    const int location = field_location(field, component);
    const Box box = lattice_points(lattice, block->box, location);
    Window window = {0};
    const Box shape = reader_shape(reader, dataset, &window.components);
    window.component = window.components > 1 ? component : 0;
    Bracket *brackets[3];
    for (int axis = 0; axis < 3; axis++) {
        double *old = read_points(reader, group, axis, shape.high[axis]);
        brackets[axis] = find_brackets(old, reader->failed ? 0 : shape.high[axis], lattice, field, location, axis, box);
        free(old);
    }
    if (!reader->failed)
        fill(reader, dataset, window, brackets, block, box, field->arrays[component]);
    for (int axis = 0; axis < 3; axis++)
        free(brackets[axis]);
}

// A checkpoint has a dataset for each component, and a snapshot one for all.
bool resample_field(Reader *reader, const char *group, const Block *block, const Field *field) {
    const Text together = text_format("%s/%s", group, field->name);
    if (!reader_has(reader, together.text) &&
        !reader_has(reader, text_format("%s/%s", group, field_component_name(field, 0).text).text))
        return false;
    for (int c = 0; c < field->components && field->arrays[c]; c++) {
        const Text apart = text_format("%s/%s", group, field_component_name(field, c).text);
        const char *dataset = reader_has(reader, together.text) ? together.text : apart.text;
        block_clear(block, field->arrays[c], sizeof(real));
        if (reader_has(reader, dataset))
            resample_array(reader, group, dataset, block, field, c);
    }
    return true;
}
