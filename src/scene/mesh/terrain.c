// The triangles are never stored. A quadtree keeps the range of heights over each square of 2, 4, 8, ... quads, and a
// search makes the triangles that it reaches. A ring of quads round the grid carries its edges outwards; for each
// query that ring reaches just past the point, which is as good as without end.
#include "scene/mesh/terrain.h"

#include "core/memory.h"
#include "io/input/heights.h"
#include "scene/mesh/facet.h"

#include <stdlib.h>

enum { MAX_LEVELS = 34 };

typedef struct {
    double low, high;
} Range;

// Along each axis, node n is cell n - 1 of the file and quad q lies between nodes q and q + 1. Up is z.
struct Terrain {
    int dim;
    Heights heights;
    int top;
    Range *ranges[MAX_LEVELS]; // from level 1; a square of level l has 2^l quads a side
};

static int64_t clamp(int64_t value, int64_t highest) {
    return value < 0 ? 0 : value > highest ? highest : value;
}

static int64_t squares_along(const Terrain *terrain, int level, int axis) {
    return (terrain->heights.cells[axis] >> level) + 1;
}

static double node_height(const Heights *heights, int64_t i, int64_t j) {
    return heights
        ->values[clamp(j - 1, heights->cells[1] - 1) * heights->cells[0] + clamp(i - 1, heights->cells[0] - 1)];
}

static Range join(Range a, Range b) {
    return (Range){smaller(a.low, b.low), larger(a.high, b.high)};
}

static Range square_range(const Terrain *terrain, int level, int64_t i, int64_t j) {
    if (level > 0)
        return terrain->ranges[level][j * squares_along(terrain, level, 0) + i];
    Range range = {INFINITY, -INFINITY};
    for (int corner = 0; corner < 4; corner++) {
        const double height = node_height(&terrain->heights, i + corner % 2, j + corner / 2);
        range = join(range, (Range){height, height});
    }
    return range;
}

static bool square_exists(const Terrain *terrain, int level, int64_t i, int64_t j) {
    return i < squares_along(terrain, level, 0) && j < squares_along(terrain, level, 1);
}

static void add_level(Terrain *terrain) {
    const int below = terrain->top++;
    const int64_t columns = squares_along(terrain, terrain->top, 0), rows = squares_along(terrain, terrain->top, 1);
    Range *ranges = terrain->ranges[terrain->top] = ALLOCATE(Range, rows * columns);
    for (int64_t square = 0; square < rows * columns; square++) {
        ranges[square] = (Range){INFINITY, -INFINITY};
        for (int child = 0; child < 4; child++) {
            const int64_t i = square % columns * 2 + child % 2, j = square / columns * 2 + child / 2;
            if (square_exists(terrain, below, i, j))
                ranges[square] = join(ranges[square], square_range(terrain, below, i, j));
        }
    }
}

static void place(Heights *heights, const TerrainSettings *settings) {
    const int up = settings->dim - 1;
    for (int axis = 0; axis < up; axis++) {
        heights->first[axis] = heights->first[axis] * settings->scale[axis] + settings->offset[axis];
        heights->spacing[axis] *= settings->scale[axis];
    }
    if (settings->dim == 2)
        heights->first[1] = 0, heights->spacing[1] = heights->spacing[0];
    for (int64_t cell = 0; cell < heights->cells[0] * heights->cells[1]; cell++)
        heights->values[cell] = heights->values[cell] * settings->scale[up] + settings->offset[up];
}

Terrain *terrain_create(const char *name, const char *bytes, size_t length, const TerrainSettings *settings,
                        Error *error) {
    Heights heights;
    if (!heights_read(name, bytes, length, &heights, error))
        return NULL;
    if (settings->dim == 2 && heights.cells[1] != 1) {
        error_set(error, STATUS_INPUT, "%s: in a 2D case the grid is a profile, with nrows 1, not %lld", name,
                  (long long)heights.cells[1]);
        free(heights.values);
        return NULL;
    }
    place(&heights, settings);
    Terrain *terrain = ALLOCATE(Terrain, 1);
    *terrain = (Terrain){.dim = settings->dim, .heights = heights};
    while (square_exists(terrain, terrain->top, 1, 0) || square_exists(terrain, terrain->top, 0, 1))
        add_level(terrain);
    return terrain;
}

void terrain_destroy(Terrain *terrain) {
    if (!terrain)
        return;
    for (int level = 1; level <= terrain->top; level++)
        free(terrain->ranges[level]);
    free(terrain->heights.values);
    free(terrain);
}

// Between the terrain's axes and the case's, either way.
static Vector swap_up(const Terrain *terrain, Vector vector) {
    return terrain->dim == 2 ? (Vector){{vector.at[0], vector.at[2], vector.at[1]}} : vector;
}

typedef struct {
    const Terrain *terrain;
    double outermost[2][2]; // by axis, the coordinates of the first and last nodes
    Vector point;
    bool any_will_do, is_done;
    Approach nearest;
    FacetVisit *visit; // if set, it gets the triangles instead
    void *context;
} Search;

// Its outermost nodes are on the edges of the file's cells.
static Search search_over_grid(const Terrain *terrain) {
    Search search = {.terrain = terrain};
    const Heights *heights = &terrain->heights;
    for (int axis = 0; axis < 2; axis++) {
        search.outermost[axis][0] = heights->first[axis] - heights->spacing[axis] / 2;
        search.outermost[axis][1] = search.outermost[axis][0] + (double)heights->cells[axis] * heights->spacing[axis];
    }
    return search;
}

static double node_coordinate(const Search *search, int axis, int64_t node) {
    const Heights *heights = &search->terrain->heights;
    if (node == 0 || node > heights->cells[axis])
        return search->outermost[axis][node > 0];
    return heights->first[axis] + (double)(node - 1) * heights->spacing[axis];
}

static Vector node_point(const Search *search, int64_t i, int64_t j) {
    return (Vector){
        {node_coordinate(search, 0, i), node_coordinate(search, 1, j), node_height(&search->terrain->heights, i, j)}};
}

// A quad is split from south-west to north-east; half 1 is the north-western.
static Facet quad_half(const Search *search, int64_t i, int64_t j, int half) {
    return (Facet){
        {node_point(search, i, j), node_point(search, i + 1, j + half), node_point(search, i + 1 - half, j + 1)}};
}

static double square_bound(const Search *search, int level, int64_t i, int64_t j) {
    const Range range = square_range(search->terrain, level, i, j);
    const Vector low = {{node_coordinate(search, 0, i << level), node_coordinate(search, 1, j << level), range.low}};
    const Vector high = {
        {node_coordinate(search, 0, (i + 1) << level), node_coordinate(search, 1, (j + 1) << level), range.high}};
    double squared = 0;
    for (int axis = 0; axis < 3; axis++) {
        const double gap = larger(bounds_excess(&(Bounds){low, high}, search->point, axis), 0);
        squared += gap * gap;
    }
    return squared;
}

static void visit_quad(const Search *search, int64_t i, int64_t j) {
    for (int half = 0; half < 2 && search->terrain->dim == 3; half++) {
        const Facet facet = quad_half(search, i, j, half);
        search->visit(search->context, &facet, 0);
    }
    if (search->terrain->dim == 2 && j == 1) {
        const Vector left = swap_up(search->terrain, node_point(search, i, j));
        const Vector right = swap_up(search->terrain, node_point(search, i + 1, j));
        const Facet side = {{right, left, vector_add(left, vector_along(2, right.at[0] - left.at[0]))}};
        search->visit(search->context, &side, 0);
    }
}

static void search_quad(Search *search, int64_t i, int64_t j) {
    if (search->visit) {
        visit_quad(search, i, j);
        return;
    }
    const double before = search->nearest.squared;
    for (int half = 0; half < 2; half++) {
        const Facet facet = quad_half(search, i, j, half);
        facet_approach(&facet, search->point, &search->nearest);
    }
    search->is_done = search->any_will_do && search->nearest.squared < before;
}

// Visits the children nearest first.
static void search_square(Search *search, int level, int64_t i, int64_t j) {
    if (level == 0) {
        search_quad(search, i, j);
        return;
    }
    double bounds[4];
    for (int child = 0; child < 4; child++) {
        const int64_t column = 2 * i + child % 2, row = 2 * j + child / 2;
        bounds[child] = square_exists(search->terrain, level - 1, column, row)
                            ? square_bound(search, level - 1, column, row)
                            : INFINITY;
    }
    while (!search->is_done) {
        int next = 0;
        for (int child = 1; child < 4; child++)
            next = bounds[child] < bounds[next] ? child : next;
        if (!(bounds[next] < search->nearest.squared))
            return;
        bounds[next] = INFINITY;
        search_square(search, level - 1, 2 * i + next % 2, 2 * j + next / 2);
    }
}

// Its outermost nodes lie at least `beyond` past the point.
static Search search_around(const Terrain *terrain, const double point[3], double radius, double beyond) {
    Search search = search_over_grid(terrain);
    search.point = terrain->dim == 2 ? (Vector){{point[0], 0, point[1]}} : vector_from(point);
    search.nearest.squared = radius * radius;
    for (int axis = 0; axis < 2; axis++) {
        double *ends = search.outermost[axis];
        ends[0] = fmin(ends[0], search.point.at[axis] - terrain->heights.spacing[axis] - beyond);
        ends[1] = fmax(ends[1], search.point.at[axis] + terrain->heights.spacing[axis] + beyond);
    }
    return search;
}

static Search search_within(const Terrain *terrain, const double point[3], double radius, bool any_will_do) {
    Search search = search_around(terrain, point, radius, 0);
    search.any_will_do = any_will_do;
    search_square(&search, terrain->top, 0, 0);
    return search;
}

void terrain_visit(const Terrain *terrain, Vector point, double reach, FacetVisit *visit, void *context) {
    Search search = search_around(terrain, point.at, reach, reach);
    search.visit = visit;
    search.context = context;
    search_square(&search, terrain->top, 0, 0);
}

static bool is_below_ground(const Search *search) {
    const Heights *heights = &search->terrain->heights;
    int64_t quad[2];
    double across[2];
    for (int axis = 0; axis < 2; axis++) {
        const double node = (search->point.at[axis] - heights->first[axis]) / heights->spacing[axis] + 1;
        quad[axis] = (int64_t)fmin(fmax(node, 0), (double)heights->cells[axis]);
        across[axis] = node - (double)quad[axis];
    }
    const Facet facet = quad_half(search, quad[0], quad[1], across[1] > across[0]);
    return vector_dot(vector_subtract(search->point, facet.at[0]), facet_cross(&facet)) < 0;
}

Bounds terrain_bounds(const Terrain *terrain) {
    const Search grid = search_over_grid(terrain);
    const Range range = square_range(terrain, terrain->top, 0, 0);
    return (Bounds){swap_up(terrain, (Vector){{grid.outermost[0][0], grid.outermost[1][0], range.low}}),
                    swap_up(terrain, (Vector){{grid.outermost[0][1], grid.outermost[1][1], range.high}})};
}

double terrain_distance(const Terrain *terrain, const double point[3], double normal[3]) {
    const Search search = search_within(terrain, point, INFINITY, false);
    const bool is_inside = is_below_ground(&search);
    vector_store(normal, swap_up(terrain, approach_normal(&search.nearest, is_inside)));
    return (is_inside ? -1 : 1) * sqrt(search.nearest.squared);
}

bool terrain_is_clear(const Terrain *terrain, const double point[3], double radius, bool *inside) {
    const Search search = search_within(terrain, point, radius, true);
    if (!search.is_done)
        *inside = is_below_ground(&search);
    return !search.is_done;
}
