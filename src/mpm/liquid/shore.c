// Finds the solids in the basin. Boxes of cells are halved until they are clear of every obstacle or deep inside one,
// so the work grows with the area of the surfaces. A face or a part of a cell sees a surface as the plane that touches
// its nearest point.
#include "grid/solids/cuts.h"
#include "mpm/liquid/liquid.h"

#include <stdlib.h>

// A face that is less open is closed.
static const double LEAST_APERTURE = 1e-3;
// No particle reaches a face that is deeper in a solid than this many half diagonals of a cell.
static const double KERNEL_DEPTH = 3;
// The kernel of a cell's centre at the middle of the low half of the cell before, of that cell and of the next.
static const double HALF_CELL_WEIGHTS[3] = {1. / 32, 11. / 16, 9. / 32};

typedef struct {
    Liquid *liquid;
    Basin *basin;
    double radius; // of a cell
    real *moment;  // of the room, against gravity
} Search;

Touch shore_touch(const Liquid *liquid, int surface, Vector point) {
    const Barriers *barriers = liquid->continuum.population.barriers;
    Encounter met = surface == NEAREST_OBSTACLE ? barriers_meet_obstacle(barriers, ANY_OBSTACLE, point, 0)
                                                : barriers_meet_face(barriers, surface, point);
    met.touch.velocity = vector_scale(0.5, vector_add(met.earlier_velocity, met.touch.velocity));
    return met.touch;
}

// The open share of a face or a box round a point. One that lies in the surface is closed.
static double open_share(const Search *search, const Touch *touch, const double widths[3]) {
    const Patch patch = patch_create(touch->normal.at, widths);
    const double share = patch_aperture(&patch, touch->distance - 1e-6 * search->radius);
    return share < LEAST_APERTURE ? 0 : share > 1 - LEAST_APERTURE ? 1 : share;
}

static void add_closed_face(Shore *shore, ClosedFace face) {
    shore->faces = memory_reserve(shore->faces, &shore->face_capacity, shore->face_count + 1, sizeof face);
    shore->faces[shore->face_count++] = face;
}

static void add_contact(Shore *shore, Contact contact) {
    shore->contacts =
        memory_reserve(shore->contacts, &shore->contact_capacity, shore->contact_count + 1, sizeof contact);
    shore->contacts[shore->contact_count++] = contact;
}

static void cut_faces(const Search *search, const int64_t cell[3]) {
    const Basin *basin = search->basin;
    const ptrdiff_t index = block_index(&basin->block, cell);
    for (int axis = 0; axis < basin->dim; axis++) {
        double widths[3] = {0};
        for (int other = 0; other < basin->dim; other++)
            widths[other] = other == axis ? 0 : basin->spacing[other];
        const Touch touch = shore_touch(search->liquid, NEAREST_OBSTACLE, basin_point(basin, cell, axis));
        basin->apertures[axis][index] = (float)open_share(search, &touch, widths);
        if (basin->apertures[axis][index] < NARROW_APERTURE && touch.distance > -KERNEL_DEPTH * search->radius)
            add_closed_face(&search->liquid->shore, (ClosedFace){index, axis, touch});
    }
}

// Behind a wall, obstacles are mirrored as the liquid is.
static Vector in_front_of_walls(const Basin *basin, Vector point) {
    for (int face = 0; face < 2 * basin->dim; face++) {
        double *at = &point.at[face / 2];
        const double wall = face % 2 ? basin->scene->domain.size.length[face / 2] : 0;
        if ((face % 2 ? *at > wall : *at < wall) && scene_surface_is_solid(basin->scene, face))
            *at = 2 * wall - *at;
    }
    return point;
}

// Takes the solid in one corner of a cell out of the room of the cells round it. `sides` are -1 or 1 along each axis.
static void take_room(const Search *search, const int64_t cell[3], Vector sides, double share) {
    const Basin *basin = search->basin;
    const Box reached = box_intersection(box_grown(box_of_cell(cell), basin->dim, 1), basin->block.box);
    for (Row row = row_first(&basin->block, reached); row.valid; row_next(&row))
        for (int64_t i = 0; i < row.length; i++) {
            double taken = share, height = 0;
            for (int axis = 0; axis < basin->dim; axis++) {
                const int64_t beyond = cell[axis] - row.cell[axis] - (axis ? 0 : i);
                taken *= HALF_CELL_WEIGHTS[sides.at[axis] < 0 ? 1 + beyond : 1 - beyond] / 2;
                height += ((double)beyond + sides.at[axis] / 4) * search->liquid->up.at[axis];
            }
            basin->room[row.index + i] -= (real)taken;
            search->moment[row.index + i] -= (real)(taken * height);
        }
}

static void cut_cell(const Search *search, const int64_t cell[3]) {
    const Basin *basin = search->basin;
    if (box_contains(basin->block.box, cell))
        cut_faces(search, cell);
    for (int corner = 0; corner < 1 << basin->dim; corner++) {
        Vector point = basin_point(basin, cell, CELL_CENTRE), sides = {0}, widths = {0};
        for (int axis = 0; axis < basin->dim; axis++) {
            sides.at[axis] = corner >> axis & 1 ? 1 : -1;
            widths.at[axis] = basin->spacing[axis] / 2;
            point.at[axis] += sides.at[axis] * widths.at[axis] / 2;
        }
        const Touch touch = shore_touch(search->liquid, NEAREST_OBSTACLE, in_front_of_walls(basin, point));
        const double solid = 1 - open_share(search, &touch, widths.at);
        if (solid > 0)
            take_room(search, cell, sides, solid);
    }
}

static void set_apertures(const Basin *basin, int axis, Box box, float aperture) {
    for (Row row = row_first(&basin->block, box); row.valid; row_next(&row))
        for (ptrdiff_t i = row.index; i < row.index + row.length; i++)
            basin->apertures[axis][i] = aperture;
}

static void search_box(const Search *search, Box box) {
    const Basin *basin = search->basin;
    const Barriers *barriers = search->liquid->continuum.population.barriers;
    Vector centre = basin_point(basin, box.low, CELL_CENTRE), half = {0};
    int longest = 0;
    for (int axis = 0; axis < basin->dim; axis++) {
        half.at[axis] = (double)box_extent(box, axis) * basin->spacing[axis] / 2;
        centre.at[axis] += half.at[axis] - basin->spacing[axis] / 2;
        longest = box_extent(box, axis) > box_extent(box, longest) ? axis : longest;
    }
    const double radius = vector_length(half);
    centre = in_front_of_walls(basin, centre);
    // A touching plane can cut a face that the surface misses. The margin keeps that from depending on the halving.
    const double reach = radius + search->radius + barriers_swept_distance(barriers);
    if (!(barriers_near(barriers, centre, reach) & NEAR_OBSTACLES))
        return;
    if (shore_touch(search->liquid, NEAREST_OBSTACLE, centre).distance < -radius - KERNEL_DEPTH * search->radius) {
        for (int axis = 0; axis < basin->dim; axis++)
            set_apertures(basin, axis, box, 0);
    } else if (box_volume(box) == 1) {
        cut_cell(search, box.low);
    } else {
        Box first = box, second = box;
        first.high[longest] = second.low[longest] = box.low[longest] + box_extent(box, longest) / 2;
        search_box(search, first);
        search_box(search, second);
    }
}

// The rank's cells that are not behind a wall.
static Box cells_within_walls(const Basin *basin) {
    Box box = basin->block.box;
    for (int axis = 0; axis < basin->dim; axis++) {
        const int64_t wall = basin_face_index(basin, 2 * axis + 1);
        if (scene_surface_is_solid(basin->scene, 2 * axis + 1) && box.high[axis] > wall)
            box.high[axis] = wall;
    }
    return box;
}

// What a cell's faces lack of a closed surface is the obstacle's.
static void list_obstacle_contacts(Liquid *liquid) {
    const Basin *basin = liquid->basin;
    for (Row row = row_first(&basin->block, cells_within_walls(basin)); row.valid; row_next(&row))
        for (int64_t i = 0; i < row.length; i++) {
            Contact contact = {row.index + i};
            for (int axis = 0; axis < basin->dim; axis++) {
                const float *low = basin->apertures[axis] + contact.index;
                contact.area.at[axis] =
                    ((double)low[basin->block.stride[axis]] - *low) * basin->cell_volume / basin->spacing[axis];
            }
            if (vector_dot(contact.area, contact.area) == 0)
                continue;
            const int64_t cell[3] = {row.cell[0] + i, row.cell[1], row.cell[2]};
            contact.touch = shore_touch(liquid, NEAREST_OBSTACLE, basin_point(basin, cell, CELL_CENTRE));
            add_contact(&liquid->shore, contact);
        }
}

static void list_wall(Liquid *liquid, int face) {
    const Basin *basin = liquid->basin;
    const Block *block = &basin->block;
    const int axis = face / 2;
    const int64_t wall = basin_face_index(basin, face);
    for (Row row = row_first(block, basin_layer(cells_within_walls(basin), axis, wall - face % 2)); row.valid;
         row_next(&row))
        for (int64_t i = 0; i < row.length; i++) {
            const int64_t cell[3] = {row.cell[0] + i, row.cell[1], row.cell[2]};
            const Touch touch = shore_touch(liquid, face, basin_point(basin, cell, CELL_CENTRE));
            const double area = basin->apertures[axis][row.index + i + face % 2 * block->stride[axis]] *
                                basin->cell_volume / basin->spacing[axis];
            if (area > 0)
                add_contact(&liquid->shore, (Contact){row.index + i, vector_scale(area, touch.normal), touch});
        }
}

static void close_wall(const Basin *basin, int face) {
    const Box layer = basin_layer(box_grown(basin->block.box, basin->dim, 1), face / 2, basin_face_index(basin, face));
    for (int axis = 0; axis < basin->dim; axis++)
        if (axis == face / 2 || face % 2)
            set_apertures(basin, axis, layer, 0);
}

static void list_rim(const Search *search) {
    const Basin *basin = search->basin;
    Shore *shore = &search->liquid->shore;
    for (Row row = row_first(&basin->block, basin->block.box); row.valid; row_next(&row))
        for (ptrdiff_t i = row.index; i < row.index + row.length; i++) {
            float open = 0;
            for (int axis = 0; axis < basin->dim; axis++)
                open += basin->apertures[axis][i] + basin->apertures[axis][i + basin->block.stride[axis]];
            basin->room[i] = open > 0 ? (real)larger(basin->room[i], LEAST_APERTURE) : 0;
            if (basin->room[i] == 0 || basin->room[i] == 1)
                continue;
            shore->rim = memory_reserve(shore->rim, &shore->rim_capacity, shore->rim_count + 1, sizeof(RimCell));
            shore->rim[shore->rim_count++] = (RimCell){i, search->moment[i] / basin->room[i]};
        }
}

static void clear_solids(const Search *search) {
    const Basin *basin = search->basin;
    block_clear(&basin->block, search->moment, sizeof(real));
    for (int axis = 0; axis < basin->dim; axis++) {
        block_clear(&basin->block, basin->apertures[axis], sizeof(float));
        set_apertures(basin, axis, basin->block.box, 1);
    }
    for (Row row = row_first(&basin->block, basin->block.box); row.valid; row_next(&row))
        for (ptrdiff_t i = row.index; i < row.index + row.length; i++)
            basin->room[i] = 1;
}

void shore_find(Liquid *liquid) {
    Basin *basin = liquid->basin;
    Shore *shore = &liquid->shore;
    if (shore->is_known && !shore->moves)
        return;
    const Vector diagonal = {{basin->spacing[0], basin->spacing[1], basin->dim == 3 ? basin->spacing[2] : 0}};
    const Search search = {liquid, basin, vector_length(diagonal) / 2, basin->scratch[0]};
    shore->is_known = true;
    shore->contact_count = shore->face_count = shore->rim_count = 0;
    clear_solids(&search);
    if (basin->scene->obstacles.count)
        search_box(&search, box_grown(basin->block.box, basin->dim, 1));
    for (int axis = 0; axis < basin->dim; axis++) {
        // The box's last faces belong to no cell, and have only air beside them.
        const int64_t end = basin->block.layout.lattice.cells[axis];
        set_apertures(basin, axis, basin_layer(box_grown(basin->block.box, basin->dim, 1), axis, end), 1);
        exchange_fill(basin->halo, basin->apertures[axis], sizeof(float));
    }
    if (basin->scene->obstacles.count)
        list_obstacle_contacts(liquid);
    for (int face = 0; face < FACE_COUNT; face++)
        if (scene_surface_is_solid(basin->scene, face))
            list_wall(liquid, face);
    for (int face = 0; face < FACE_COUNT; face++)
        if (scene_surface_is_solid(basin->scene, face))
            close_wall(basin, face);
    list_rim(&search);
    basin_fill_halos(basin, &basin->room, 1);
}

void shore_destroy(Shore *shore) {
    free(shore->contacts);
    free(shore->faces);
    free(shore->rim);
}
