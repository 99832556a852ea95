// Finds the obstacles on a rank's cells. Boxes of cells are halved until they are clear of every surface, so the work
// grows with the area of the surfaces. Each face near one sees it as the plane that touches its nearest point.
#include "grid/solids/cuts.h"
#include "grid/solids/solids.h"

#include "core/memory.h"

#include <math.h>
#include <stdlib.h>

// Distances from the surface to a cell's centre, in the cell's longest side.
// Further out, the neighbours of the cell's faces are wholly in the fluid.
static const double OUTER_REACH = 1.7;
// Further in, its faces are all closed.
static const double CLOSED_DEPTH = 0.9;
// Further in, no stencil of theirs reaches the fluid. A surface that moves also brings in the upwind terms and, within
// a step, faces that were in the fluid at its start. The last two layers are there to be read.
static const double FIXED_DEPTH = 2, MOVING_DEPTH = 3.5, NEIGHBOUR_DEPTH = 2.1;

// A face with less than this mean distance from the wall, as a share of a cell, would carry next to nothing.
static const double LEAST_DEPTH = 2e-4;
// A cell's fluid is taken to lie at least this far from the wall.
static const double LEAST_CELL_DEPTH = 1e-2;

// Rows of up to this many cells are not worth halving.
enum { LEAF_CELLS = 4 };

typedef struct {
    Solids *solids;
    const Block *block;
    double *faces[3]; // their coordinates, by place in the box
    double load_depth, listed_depth;
} Search;

typedef struct {
    int64_t cell[3];
    ptrdiff_t index;
    double centre[3], widths[3], longest;
} Cell;

static double face_at(const Search *search, int axis, int64_t index) {
    return search->faces[axis][index - search->block->box.low[axis]];
}

static Cell cell_at(const Search *search, int64_t i, int64_t j, int64_t k) {
    Cell cell = {{i, j, k}};
    cell.index = block_index(search->block, cell.cell);
    for (int axis = 0; axis < search->block->dim; axis++) {
        cell.widths[axis] = metric_of(search->solids->metrics, METRIC_WIDTH, axis, cell.cell);
        cell.centre[axis] = (face_at(search, axis, cell.cell[axis]) + face_at(search, axis, cell.cell[axis] + 1)) / 2;
        cell.longest = fmax(cell.longest, cell.widths[axis]);
    }
    return cell;
}

static void set_place(const Block *block, const int64_t cell[3], int32_t place[3]) {
    for (int axis = 0; axis < 3; axis++)
        place[axis] = (int32_t)(cell[axis] - block->box.low[axis]);
}

static void bury(const Search *search, Box box, int obstacle) {
    Solids *solids = search->solids;
    const Block *block = search->block;
    for (Row row = row_first(block, box); row.valid; row_next(&row))
        for (ptrdiff_t i = row.index; i < row.index + row.length; i++) {
            solids->openness[i] = 0;
            for (int axis = 0; axis < block->dim; axis++)
                solids->apertures[axis][i] = 0;
        }
    for (Row row = row_first(block, box_intersection(box, block->box)); row.valid; row_next(&row)) {
        DeepRun *last = solids->run_count ? &solids->runs[solids->run_count - 1] : NULL;
        if (last && last->obstacle == obstacle && last->index + last->length == row.index) {
            last->length += (int32_t)row.length;
            continue;
        }
        solids->runs = memory_reserve(solids->runs, &solids->run_capacity, solids->run_count + 1, sizeof(DeepRun));
        last = &solids->runs[solids->run_count++];
        *last = (DeepRun){row.index, .length = (int32_t)row.length, obstacle};
        set_place(block, row.cell, last->place);
    }
}

static double across_wall(const Nearest *wall, const Cell *cell) {
    return fabs(wall->normal[0]) * cell->widths[0] + fabs(wall->normal[1]) * cell->widths[1] +
           fabs(wall->normal[2]) * cell->widths[2];
}

// The stencil's second derivative of the depth, over the depth. It is zero unless the stencil reaches the wall's kink.
static double face_sink(const Search *search, const Cell *cell, int component, const Nearest *wall,
                        const Patch *patch) {
    const Metrics *metrics = search->solids->metrics;
    const double depth = patch_depth(patch, wall->distance);
    double curvature = 0, scale = 0;
    for (int axis = 0; axis < search->block->dim; axis++) {
        const int64_t place = cell->cell[axis] - search->block->box.low[axis];
        const bool on_face = axis == component;
        const real *steps = metrics->values[axis][on_face ? METRIC_WIDTH : METRIC_GAP] + place - on_face;
        for (int side = 0; side < 2; side++) {
            const double weight = metrics->values[axis][(on_face ? METRIC_FACE_BELOW : METRIC_BELOW) + side][place];
            const double further = (side ? 1 : -1) * wall->normal[axis] * steps[side];
            curvature += weight * (patch_depth(patch, wall->distance + further) - depth - further);
            scale += weight;
        }
    }
    return curvature > 1e-9 * scale * depth ? curvature / depth : 0;
}

// NULL for a wall.
static CutFaces *list_of(Solids *solids, int axis, int64_t index) {
    const Lattice *lattice = &solids->metrics->block->layout.lattice;
    if (lattice->periodic[axis] || (index > 0 && index < lattice->cells[axis]))
        return &solids->faces[axis];
    return face_is_open(&solids->source.scene->domain, 2 * axis + (index > 0)) ? &solids->openings[axis] : NULL;
}

static void cut_face(const Search *search, const Cell *cell, int axis, const Nearest *from_centre) {
    Solids *solids = search->solids;
    const Block *block = search->block;
    Nearest wall = *from_centre;
    CutFace face = {cell->index};
    if (wall.distance < -CLOSED_DEPTH * cell->longest) {
        wall.point[axis] -= cell->widths[axis] / 2;
    } else {
        Cell side = *cell;
        side.centre[axis] = face_at(search, axis, cell->cell[axis]);
        side.widths[axis] = 0;
        wall = obstacles_nearest(solids->obstacles, side.centre);
        const Patch patch = patch_create(wall.normal, side.widths);
        if (patch_depth(&patch, wall.distance) > LEAST_DEPTH * across_wall(&wall, cell)) {
            face.aperture = (float)patch_aperture(&patch, wall.distance);
            face.sink = (float)face_sink(search, cell, axis, &wall, &patch);
        }
    }
    solids->apertures[axis][cell->index] = face.aperture;
    CutFaces *faces = list_of(solids, axis, cell->cell[axis]);
    if (!faces || (face.aperture == 1 && face.sink == 0))
        return;
    face.obstacle = wall.obstacle;
    face.bears_load = !solids->any_moves || from_centre->distance > -search->load_depth * cell->longest;
    set_place(block, cell->cell, face.place);
    for (int a = 0; a < 3; a++)
        face.point[a] = wall.point[a];
    faces->items = memory_reserve(faces->items, &faces->capacity, faces->count + 1, sizeof face);
    faces->items[faces->count++] = face;
}

static void cut_cell(const Search *search, const Cell *cell, const Nearest *wall) {
    Solids *solids = search->solids;
    const Patch patch = patch_create(wall->normal, cell->widths);
    solids->openness[cell->index] = (float)patch_aperture(&patch, wall->distance);
    solids->cells = memory_reserve(solids->cells, &solids->cell_capacity, solids->cell_count + 1, sizeof(CutCell));
    CutCell *cut = &solids->cells[solids->cell_count++];
    *cut = (CutCell){cell->index, .obstacle = wall->obstacle, .distance = (float)wall->distance, .capacity = 1};
    set_place(search->block, cell->cell, cut->place);
    for (int axis = 0; axis < 3; axis++) {
        cut->normal[axis] = (float)wall->normal[axis];
        cut->point[axis] = wall->point[axis] - wall->distance * wall->normal[axis];
    }
}

static void classify_cell(const Search *search, const Cell *cell) {
    const Block *block = search->block;
    const Nearest wall = obstacles_nearest(search->solids->obstacles, cell->centre);
    const int64_t *at = cell->cell;
    if (wall.distance > OUTER_REACH * cell->longest)
        return;
    int inside; // the distance that an expression gives can be far too large
    if (wall.distance < -search->listed_depth * cell->longest &&
        obstacles_are_clear(search->solids->obstacles, cell->centre, FIXED_DEPTH * cell->longest, &inside)) {
        bury(search, box_of_cell(at), wall.obstacle);
        return;
    }
    for (int axis = 0; axis < block->dim; axis++)
        if (box_contains(lattice_points(&block->layout.lattice, block->box, axis), at))
            cut_face(search, cell, axis, &wall);
    if (box_contains(block->box, at))
        cut_cell(search, cell, &wall);
}

static void classify_box(const Search *search, Box box) {
    double centre[3] = {0}, radius = 0, longest_side = 0, longest_cell = 0;
    int halved = 0;
    for (int axis = 0; axis < search->block->dim; axis++) {
        const double low = face_at(search, axis, box.low[axis]), side = face_at(search, axis, box.high[axis]) - low;
        const double worth = box_extent(box, axis) > (axis ? 1 : LEAF_CELLS) ? side : 0;
        centre[axis] = low + side / 2;
        radius += side * side / 4;
        halved = worth > longest_side ? axis : halved;
        longest_side = fmax(longest_side, worth);
        for (int64_t i = box.low[axis]; i < box.high[axis]; i++)
            longest_cell = fmax(longest_cell, face_at(search, axis, i + 1) - face_at(search, axis, i));
    }
    int inside;
    if (obstacles_are_clear(search->solids->obstacles, centre, sqrt(radius) + search->listed_depth * longest_cell,
                            &inside)) {
        if (inside >= 0)
            bury(search, box, inside);
    } else if (longest_side > 0) {
        Box first = box, second = box;
        first.high[halved] = second.low[halved] = box.low[halved] + box_extent(box, halved) / 2;
        classify_box(search, first);
        classify_box(search, second);
    } else {
        for (int64_t i = box.low[0]; i < box.high[0]; i++) {
            const Cell cell = cell_at(search, i, box.low[1], box.low[2]);
            classify_cell(search, &cell);
        }
    }
}

static void open_everything(Solids *solids) {
    const Block *block = solids->metrics->block;
    for (int array = -1; array < block->dim; array++) {
        float *values = (array < 0 ? solids->openness : solids->apertures[array]) - block->lead;
        for (ptrdiff_t i = 0; i < block->length; i++)
            values[i] = 1;
    }
    for (int axis = 0; axis < 3; axis++)
        solids->faces[axis].count = solids->openings[axis].count = 0;
    solids->cell_count = solids->run_count = 0;
}

void solids_classify(Solids *solids) {
    const Block *block = solids->metrics->block;
    const Lattice *lattice = &block->layout.lattice;
    Search search = {solids, block, .load_depth = solids->any_moves ? MOVING_DEPTH : FIXED_DEPTH};
    search.listed_depth = search.load_depth + (solids->any_moves ? NEIGHBOUR_DEPTH : 0);
    Box box = block->box;
    for (int axis = 0; axis < 3; axis++) {
        box.high[axis] += axis < block->dim && !lattice->periodic[axis] &&
                          box.high[axis] == lattice->cells[axis]; // for the last faces
        search.faces[axis] = ALLOCATE(double, block->size[axis] + 2);
        for (int64_t i = 0; i <= block->size[axis]; i++)
            search.faces[axis][i] = lattice_face(lattice, axis, block->box.low[axis] + i);
        search.faces[axis][block->size[axis] + 1] =
            search.faces[axis][block->size[axis]] + lattice_width(lattice, axis, block->box.high[axis]);
    }
    open_everything(solids);
    classify_box(&search, box);
    for (int axis = 0; axis < 3; axis++)
        free(search.faces[axis]);
}

// The mean distance from the wall of the fluid in a cell.
static double fluid_depth(const Patch *patch, double distance, double least) {
    const double share = patch_aperture(patch, distance);
    return fmax(share > 0 ? patch_depth(patch, distance) / share : 0, least);
}

// A scalar's value belongs to the fluid in its cell. The sink takes out what diffusion through the open faces brings in
// where the value rises in proportion to the distance from the wall.
static void fit_cell(const Solids *solids, CutCell *cut) {
    const Metrics *metrics = solids->metrics;
    const Block *block = metrics->block;
    double normal[3] = {0}, widths[3] = {0}, least = 0, area = 0, curvature = 0;
    for (int axis = 0; axis < block->dim; axis++) {
        normal[axis] = cut->normal[axis];
        widths[axis] = metrics->values[axis][METRIC_WIDTH][cut->place[axis]];
        least += LEAST_CELL_DEPTH * fabs(normal[axis]) * widths[axis];
    }
    const Patch patch = patch_create(normal, widths);
    const double depth = fluid_depth(&patch, cut->distance, least);
    for (int axis = 0; axis < block->dim; axis++) {
        const float *open = solids->apertures[axis] + cut->index;
        area += pow((open[block->stride[axis]] - *open) / widths[axis], 2);
        for (int side = 0; side < 2; side++) {
            const double further =
                (side ? 1 : -1) * normal[axis] * metrics->values[axis][METRIC_GAP][cut->place[axis] + side];
            curvature += open[side * block->stride[axis]] *
                         metrics->values[axis][METRIC_BELOW + side][cut->place[axis]] *
                         (fluid_depth(&patch, cut->distance + further, least) - depth);
        }
    }
    cut->wall_area = (float)sqrt(area);
    cut->sink = solids->openness[cut->index] > 0 ? (float)fmax(curvature / depth, 0) : INFINITY;
}

void solids_fit_cells(Solids *solids) {
    for (size_t i = 0; i < solids->cell_count && solids->source.settings->scalars.count; i++)
        fit_cell(solids, &solids->cells[i]);
}
