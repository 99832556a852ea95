// A particle touches a surface once it is within half a cell. It then marks the nodes of its stencil that lie less than
// a cell in front of the surface's tangent plane, or behind it. So a thin plate holds the nodes on its far side too.
//
// Lists and remembered distances only spare queries, and change no result.
#include "mpm/solid/fringe.h"

#include "core/memory.h"

#include <stdlib.h>

// In cells. What has stuck must be able to stretch without coming off.
static const double TOUCHING = 0.5, TOUCHING_STICKY = 0.75;
static const double MARKED = 1.5; // the reach of a spline
// With half a cell, liquid seeps into the surface and circulates. With a whole one, round-off would choose among nodes.
static const double HELD = 0.95;
// The list is made anew once obstacles may have moved by the first. The second leaves room for that, for touching, and
// for the particles' motion until the next arrangement.
static const double RELISTED = 0.75, WATCHED = 3.5;

// A particle, and how far from all obstacles it was at some place.
typedef struct Watch {
    int32_t row, tile;
    Vector place;
    double clearance; // plus the odometer then
} Watch;

static Population *population_of(const Fringe *fringe) {
    return &fringe->background->continuum->population;
}

static void find_frictions(Fringe *fringe, const Scene *scene, int surface) {
    const Population *population = population_of(fringe);
    double *frictions = &fringe->frictions[(ptrdiff_t)surface * population->set_count];
    for (int set = 0; set < population->set_count; set++) {
        const Material *material = body_of(&population->sets[set])->material;
        frictions[set] = materials_continuum_friction(scene, material, scene_surface(scene, surface));
        fringe->is_mixed |= frictions[set] != frictions[0];
    }
}

void fringe_create(Fringe *fringe, Background *background) {
    const Population *population = &background->continuum->population;
    const Scene *scene = population->source.scene;
    *fringe = (Fringe){background, .has_obstacles = scene->obstacles.count > 0,
                       .frictions = ALLOCATE(double, scene_surface_count(scene) * population->set_count)};
    for (int axis = 0; axis < background->dim; axis++)
        fringe->widest_cell = larger(fringe->widest_cell, background->continuum->spacing[axis]);
    fringe->sight = mpm_has_liquid(background->continuum->settings, scene) ? MARKED : TOUCHING_STICKY;
    memcpy(fringe->cells, scene->domain.cells, sizeof fringe->cells);
    for (int surface = 0; surface < scene_surface_count(scene); surface++) {
        if (!scene_surface_is_solid(scene, surface))
            continue;
        find_frictions(fringe, scene, surface);
        if (surface < FACE_COUNT)
            fringe->solid_faces |= 1U << surface;
    }
}

void fringe_destroy(Fringe *fringe) {
    free(fringe->frictions);
    free(fringe->pressing.at);
    free(fringe->grips.at);
    free(fringe->masses.at);
    free(fringe->watches);
}

static double friction_of(const Fringe *fringe, int surface, ptrdiff_t set) {
    return fringe->frictions[(ptrdiff_t)surface * population_of(fringe)->set_count + set];
}

bool fringe_is_sticky(const Fringe *fringe, int surface) {
    return isinf(friction_of(fringe, surface, 0));
}

static int component_of(int surface) {
    return surface < FACE_COUNT ? surface / 2 : 3;
}

double fringe_friction(const Fringe *fringe, int surface, int64_t node) {
    if (!fringe->is_mixed || fringe_is_sticky(fringe, surface))
        return friction_of(fringe, surface, 0);
    const double mass = fringe->masses.at[node][component_of(surface)];
    return mass > 0 ? fringe->grips.at[node][component_of(surface)] / mass : 0;
}

static int32_t first_row(const Background *background, int32_t tile) {
    return tile ? background->tiles[tile - 1].end : 0;
}

// The width of a cell along a unit vector: that of the ellipsoid within it.
static double cell_width(const Fringe *fringe, Vector direction) {
    for (int axis = 0; axis < fringe->background->dim; axis++)
        direction.at[axis] *= fringe->background->continuum->spacing[axis];
    return vector_length(direction);
}

// The solid faces that a tile's nodes reach.
static unsigned faces_of(const Fringe *fringe, const Patch *tile) {
    unsigned faces = 0;
    for (int axis = 0; axis < fringe->background->dim; axis++) {
        const int32_t low = tile->corner.at[axis];
        faces |= (unsigned)((low <= 0) | (low + TILE_SIDE > fringe->cells[axis]) << 1) << 2 * axis;
    }
    return faces & fringe->solid_faces;
}

// Doubled, since a shape's distance need only be a fair guess.
static double odometer(const Fringe *fringe) {
    return 2 * barriers_odometer(population_of(fringe)->barriers);
}

// Its particles stay within three cells of its centre along each axis.
static bool may_reach_obstacles(const Fringe *fringe, const Patch *tile) {
    const Vector cell = node_place(fringe->background, (Node){{1, 1, 1}});
    const Vector centre = vector_step(node_place(fringe->background, tile->corner), (TILE_SIDE - 1) / 2., cell);
    const double reach = 3 * vector_length(cell) + (fringe->sight + RELISTED) * fringe->widest_cell;
    return barriers_near(population_of(fringe)->barriers, centre, reach) & NEAR_OBSTACLES;
}

// Beyond WATCHED, only the distance is filled in.
static Touch ask(const Fringe *fringe, Watch *watch, Vector place) {
    const double sight = WATCHED * fringe->widest_cell;
    const Touch touch = barriers_nearest_obstacle(population_of(fringe)->barriers, place, sight);
    watch->place = place;
    watch->clearance = smaller(touch.distance, sight) + odometer(fringe);
    return touch;
}

static void watch_tile(Fringe *fringe, int32_t tile) {
    const int32_t first = first_row(fringe->background, tile), end = fringe->background->tiles[tile].end;
    fringe->watches = memory_reserve(fringe->watches, &fringe->watch_capacity,
                                     fringe->watch_count + (size_t)(end - first), sizeof(Watch));
    for (int32_t row = first; row < end; row++) {
        Watch watch = {row, tile};
        const Vector place = store_position(&population_of(fringe)->store, row);
        if (isfinite(vector_dot(place, place)) && ask(fringe, &watch, place).distance < WATCHED * fringe->widest_cell)
            fringe->watches[fringe->watch_count++] = watch;
    }
}

void fringe_arrange(Fringe *fringe) {
    fringe->listed_at = -INFINITY;
}

static void renew_watches(Fringe *fringe) {
    if (odometer(fringe) - fringe->listed_at < RELISTED * fringe->widest_cell)
        return;
    fringe->watch_count = 0;
    fringe->listed_at = odometer(fringe);
    for (int32_t tile = 0; tile < fringe->background->tile_count; tile++)
        if (may_reach_obstacles(fringe, &fringe->background->tiles[tile]))
            watch_tile(fringe, tile);
}

// Visits the particles within `reach` of an obstacle. It asks only about those that may have come so near.
KERNEL void visit_watches(Fringe *fringe, double reach,
                          void visit(Fringe *fringe, const Watch *watch, const Touch *touch)) {
    renew_watches(fringe);
    const Continuum *continuum = fringe->background->continuum;
    const real *x = column_reals(continuum->position, 0), *y = column_reals(continuum->position, 1);
    const real *z = column_reals(continuum->position, 2);
    const double needed = reach + odometer(fringe);
    for (size_t i = 0; i < fringe->watch_count; i++) {
        Watch *watch = &fringe->watches[i];
        const Vector place = {{x[watch->row], y[watch->row], z ? z[watch->row] : 0}};
        const Vector moved = vector_subtract(place, watch->place);
        const double leeway = watch->clearance - needed, moved_squared = vector_dot(moved, moved);
        if ((leeway > 0 && 2 * moved_squared < leeway * leeway) || !isfinite(moved_squared))
            continue;
        const Touch touch = ask(fringe, watch, place);
        if (touch.distance < reach)
            visit(fringe, watch, &touch);
    }
}

// The nodes that a particle reaches, as three along each axis; one along z in 2D.
typedef struct {
    int64_t indices[27];
    real masses[27];
    Vector offsets[27];
    int count;
} Stencil;

static void find_stencil(const Fringe *fringe, const Patch *tile, int32_t row, Stencil *stencil) {
    const Background *background = fringe->background;
    const Continuum *continuum = background->continuum;
    int blocks[27] = {0};
    stencil->count = 1;
    stencil->indices[0] = 0;
    stencil->masses[0] = column_reals(continuum->mass, 0)[row];
    stencil->offsets[0] = (Vector){0};
    for (int axis = 0, stride = 1; axis < background->dim; axis++, stride *= BLOCK_SIDE, stencil->count *= 3) {
        const double spacing = continuum->spacing[axis];
        const double place = column_reals(continuum->position, axis)[row] / spacing - tile->corner.at[axis];
        const int low = (int)smaller(larger(place - 0.5, 0), TILE_SIDE - 3);
        const double x = place - low - 1,
                     weights[3] = {(0.5 - x) * (0.5 - x) / 2, 0.75 - x * x, (0.5 + x) * (0.5 + x) / 2};
        for (int step = 2; step >= 0; step--)
            for (int from = 0, to = step * stencil->count; from < stencil->count; from++, to++) {
                blocks[to] = blocks[from] | (low + step) / BLOCK_SIDE << axis;
                stencil->indices[to] = stencil->indices[from] + (int64_t)((low + step) % BLOCK_SIDE) * stride;
                stencil->masses[to] = stencil->masses[from] * (real)weights[step];
                stencil->offsets[to] = stencil->offsets[from];
                stencil->offsets[to].at[axis] = (step - 1 - x) * spacing;
            }
    }
    for (int i = 0; i < stencil->count; i++)
        stencil->indices[i] += (int64_t)tile->blocks[blocks[i]] * background->block_nodes;
}

static void add_grip(Fringe *fringe, int surface, int32_t row, const Stencil *stencil) {
    const Population *population = population_of(fringe);
    if (!fringe->is_mixed || fringe_is_sticky(fringe, surface))
        return;
    const real friction = (real)friction_of(fringe, surface, population_set(population, row) - population->sets);
    for (int i = 0; i < stencil->count; i++) {
        fringe->grips.at[stencil->indices[i]][component_of(surface)] += stencil->masses[i] * friction;
        fringe->masses.at[stencil->indices[i]][component_of(surface)] += stencil->masses[i];
    }
}

static void press_on_obstacle(Fringe *fringe, const Watch *watch, const Touch *touch) {
    const double width = cell_width(fringe, touch->normal);
    if (touch->distance >= width * (fringe_is_sticky(fringe, touch->surface) ? TOUCHING_STICKY : TOUCHING))
        return;
    const Quad normal = {(real)touch->normal.at[0], (real)touch->normal.at[1], (real)touch->normal.at[2], 1};
    const double front = HELD * width - touch->distance;
    Stencil stencil;
    find_stencil(fringe, &fringe->background->tiles[watch->tile], watch->row, &stencil);
    for (int i = 0; i < stencil.count; i++)
        if (vector_dot(stencil.offsets[i], touch->normal) < front)
            fringe->pressing.at[stencil.indices[i]] += stencil.masses[i] * normal;
    add_grip(fringe, touch->surface, watch->row, &stencil);
}

static void press_on_obstacles(Fringe *fringe) {
    background_clear(fringe->background, &fringe->pressing);
    visit_watches(fringe, TOUCHING_STICKY * fringe->widest_cell, press_on_obstacle);
    background_collect(fringe->background, fringe->pressing.at);
}

static void grip_face(Fringe *fringe, int32_t tile, int face) {
    const Background *background = fringe->background;
    const int axis = face / 2;
    const real *places = column_reals(background->continuum->position, axis);
    const double spacing = background->continuum->spacing[axis], plane = (double)fringe_plane(fringe, face);
    for (int32_t row = first_row(background, tile); row < background->tiles[tile].end; row++) {
        if (!(fabs(places[row] / spacing - plane) < TOUCHING))
            continue;
        Stencil stencil;
        find_stencil(fringe, &background->tiles[tile], row, &stencil);
        add_grip(fringe, face, row, &stencil);
    }
}

static void visit_faces(Fringe *fringe, void visit(Fringe *fringe, int32_t tile, int face)) {
    for (int32_t tile = 0; tile < fringe->background->tile_count; tile++)
        for (unsigned faces = faces_of(fringe, &fringe->background->tiles[tile]); faces; faces &= faces - 1)
            visit(fringe, tile, __builtin_ctz(faces));
}

void fringe_deposit(Fringe *fringe) {
    if (fringe->is_mixed) {
        background_clear(fringe->background, &fringe->grips);
        background_clear(fringe->background, &fringe->masses);
    }
    if (fringe->has_obstacles)
        press_on_obstacles(fringe);
    if (!fringe->is_mixed)
        return;
    visit_faces(fringe, grip_face);
    background_collect(fringe->background, fringe->grips.at);
    background_collect(fringe->background, fringe->masses.at);
}

static void mark(Fringe *fringe, const Watch *watch, const Touch *touch) {
    (void)touch;
    column_reals(fringe->marks, 0)[watch->row] = 1;
}

void fringe_mark(Fringe *fringe, const Column *marks) {
    for (int64_t row = 0; row < population_of(fringe)->store.rows.count; row++)
        column_reals(marks, 0)[row] = 0;
    fringe->marks = marks;
    visit_watches(fringe, MARKED * fringe->widest_cell, mark);
}

static void put(const Continuum *continuum, int32_t row, int axis, real place) {
    real *position = &column_reals(continuum->position, axis)[row];
    column_reals(continuum->displacement, axis)[row] += place - *position;
    *position = place;
}

static void expel_from_obstacle(Fringe *fringe, const Watch *watch, const Touch *touch) {
    const Vector place = vector_step(watch->place, -touch->distance, touch->normal);
    for (int axis = 0; axis < fringe->background->dim; axis++)
        put(fringe->background->continuum, watch->row, axis, (real)place.at[axis]);
}

static void expel_from_face(Fringe *fringe, int32_t tile, int face) {
    const Background *background = fringe->background;
    const int axis = face / 2;
    const real *places = column_reals(background->continuum->position, axis);
    // The domain does not hold its high faces.
    const double length = (double)fringe->cells[axis] * background->continuum->spacing[axis];
    const real plane = face % 2 ? (real)(length * (1 - 2 * REAL_EPSILON)) : 0, outward = face % 2 ? 1 : -1;
    const int32_t end = background->tiles[tile].end;
    for (int32_t first = first_row(background, tile); first < end; first += LANES) {
        const Wide depth = (*(const WideUnaligned *)&places[first] - plane) * outward;
        for (unsigned lanes = wide_bits((depth > 0) & wide_first(end - first)); lanes; lanes &= lanes - 1)
            put(background->continuum, first + __builtin_ctz(lanes), axis, plane);
    }
}

void fringe_expel(Fringe *fringe) {
    if (fringe->has_obstacles)
        visit_watches(fringe, 0, expel_from_obstacle);
    visit_faces(fringe, expel_from_face);
}
