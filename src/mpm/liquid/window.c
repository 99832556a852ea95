// Between the windows and the basin. A wall is a mirror: what particles deposit behind it is folded back, and what they
// read there is an image. The velocity along a wall is even about it, or odd about the wall's own where the liquid
// sticks. The velocity across it is not folded, and goes on in a straight line, which leaves the liquid free to part.
#include "mpm/liquid/liquid.h"

// The layer of a window's values that lies behind a wall.
typedef struct {
    Box box;
    ptrdiff_t inward;
    int face, location;
    bool is_odd;
} Ghosts;

// The walls of earlier axes see to the corners.
static Ghosts ghosts_behind(const Liquid *liquid, int face, int location) {
    const Basin *basin = liquid->basin;
    const Block *block = &basin->window.block;
    const int axis = face / 2;
    const int64_t inward = face % 2 ? -1 : 1, wall = basin_face_index(basin, face);
    const int64_t index = face % 2 ? wall + (location == axis) : wall - 1;
    Box box = basin_layer(block->box, axis, index);
    if (!scene_surface_is_solid(basin->scene, face) || !box_volume(basin_layer(block->box, axis, index + 2 * inward)))
        return (Ghosts){0};
    for (int earlier = 0; earlier < 2 * axis; earlier++) {
        Box inside = box;
        *(earlier % 2 ? &inside.high[earlier / 2] : &inside.low[earlier / 2]) =
            basin_face_index(basin, earlier) + (earlier % 2 && location == earlier / 2);
        box = scene_surface_is_solid(basin->scene, earlier) ? box_intersection(box, inside) : box;
    }
    return (Ghosts){box, inward * block->stride[axis], face, location,
                    location != CELL_CENTRE && location != axis && liquid_sticks_to(liquid, face)};
}

// How far the velocity of a sticky wall is above `velocity`. A ghost's mass gains twice that, and the wall loses it.
static real lag_behind_wall(const Liquid *liquid, const Ghosts *ghosts, const Row *row, int64_t i, real velocity,
                            real mass, double dt) {
    const int64_t cell[3] = {row->cell[0] + i, row->cell[1], row->cell[2]};
    const Touch touch = shore_touch(liquid, ghosts->face, basin_point(liquid->basin, cell, ghosts->location));
    const double lag = touch.velocity.at[ghosts->location] - velocity;
    barriers_add_load(liquid->continuum.population.barriers, &touch,
                      vector_along(ghosts->location, -2 * mass * lag / dt));
    return (real)lag;
}

static void fold(const Liquid *liquid, Sum *sums, int location, double dt) {
    for (int face = 0; face < 2 * liquid->basin->dim; face++) {
        const Ghosts ghosts = face / 2 == location ? (Ghosts){0} : ghosts_behind(liquid, face, location);
        for (Row row = row_first(&liquid->basin->window.block, ghosts.box); row.valid; row_next(&row))
            for (int64_t i = 0; i < row.length; i++) {
                const Sum ghost = sums[row.index + i];
                Sum *inner = &sums[row.index + i + ghosts.inward];
                *inner = (Sum){inner->amount + ghost.amount, inner->weight + ghost.weight};
                if (ghosts.is_odd && ghost.weight > 0)
                    inner->amount +=
                        2 * ghost.weight *
                        lag_behind_wall(liquid, &ghosts, &row, i, ghost.amount / ghost.weight, ghost.weight, dt);
            }
    }
}

// A face in a wall gets the mass of its image too. The layer behind a high wall has been folded already.
static void settle_wall(const Basin *basin, int face, int location) {
    const real factor = location == face / 2 ? 2 : 0;
    const Box layer = basin_layer(basin->block.box, face / 2, basin_face_index(basin, face));
    for (Row row = row_first(&basin->block, layer); row.valid && (location == face / 2 || face % 2); row_next(&row))
        for (Sum *sum = basin->sums + row.index; sum < basin->sums + row.index + row.length; sum++)
            *sum = (Sum){factor * sum->amount, factor * sum->weight};
}

// Adds up the windows' sums, and parts them into means and, unless that is NULL, weights times `factor`.
static void collect(const Liquid *liquid, Sum *sums, int location, real *means, real *weights, real factor, double dt) {
    const Basin *basin = liquid->basin;
    const Block *block = &basin->block;
    fold(liquid, sums, location, dt);
    exchange_run(basin->window.exchange, EXCHANGE_ADD_BACK, &(Cargo){1, sizeof(Sum), {basin->sums}, {sums}, true});
    for (int face = 0; face < FACE_COUNT; face++)
        if (scene_surface_is_solid(basin->scene, face))
            settle_wall(basin, face, location);
    for (Row row = row_first(block, block->box); row.valid; row_next(&row))
        for (ptrdiff_t i = row.index; i < row.index + row.length; i += LANES) {
            Wide parts[2];
            wide_load_records(basin->sums + i, 2, parts);
            memset(basin->sums + i, 0, LANES * sizeof(Sum));
            wide_store(means + i, wide_keep(parts[0] / parts[1], parts[1] > 0));
            if (weights)
                wide_store(weights + i, wide_max((Wide){0}, factor * parts[1]));
        }
}

void window_collect(const Liquid *liquid, double dt) {
    const Basin *basin = liquid->basin;
    const Window *window = &basin->window;
    for (int c = 0; c < basin->dim; c++)
        collect(liquid, window->momentum[c], c, basin->velocity[c], basin->mass[c], 1, dt);
    collect(liquid, window->mass, CELL_CENTRE, basin->density, basin->fill, (real)(1 / basin->cell_volume), dt);
    collect(liquid, window->pressure, CELL_CENTRE, basin->pressure, NULL, 0, dt);
    if (window->viscosity)
        collect(liquid, window->viscosity, CELL_CENTRE, basin->viscosity, NULL, 0, dt);
    basin_fill_halos(basin, basin->velocity, basin->dim);
    basin_fill_halos(basin, basin->mass, basin->dim);
    basin_fill_halos(basin, (real *[]){basin->density, basin->pressure, basin->viscosity}, window->viscosity ? 3 : 2);
}

void window_copy(const Basin *basin, real *const from[], real *const to[], int count) {
    Cargo cargo = {count, sizeof(real)};
    for (int i = 0; i < count; i++) {
        cargo.from[i] = from[i];
        cargo.to[i] = to[i];
    }
    exchange_run(basin->window.exchange, EXCHANGE_COPY, &cargo);
}

static void mirror(const Liquid *liquid, const Ghosts *ghosts, real *values, double dt) {
    const Window *window = &liquid->basin->window;
    for (Row row = row_first(&window->block, ghosts->box); row.valid; row_next(&row))
        for (int64_t i = 0; i < row.length; i++) {
            real *ghost = &values[row.index + i];
            const real inner = ghost[ghosts->inward];
            if (ghosts->location == ghosts->face / 2) {
                *ghost = 2 * inner - ghost[2 * ghosts->inward];
            } else if (ghosts->is_odd && dt > 0) {
                const real mass = window->momentum[ghosts->location][row.index + i].weight;
                *ghost = inner + 2 * lag_behind_wall(liquid, ghosts, &row, i, inner, mass, dt);
            } else {
                *ghost = ghosts->is_odd ? -inner : inner;
            }
        }
}

void window_share(const Liquid *liquid, real *const from[3], real *const to[3], double dt) {
    const Basin *basin = liquid->basin;
    window_copy(basin, from, to, basin->dim);
    for (int c = 0; c < basin->dim; c++)
        for (int face = 2 * basin->dim - 1; face >= 0; face--) {
            const Ghosts ghosts = ghosts_behind(liquid, face, c);
            mirror(liquid, &ghosts, to[c], dt);
        }
}
