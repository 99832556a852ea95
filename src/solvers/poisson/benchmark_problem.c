// Shapes are placed by fractions of the box's sides, and sized by its shortest side. The slowest axis is up.
#include "solvers/poisson/benchmark_problem.h"

#include "core/random.h"
#include "solvers/poisson/matrix/laplacian.h"

#include <math.h>
#include <stdlib.h>

enum { SEED = 2024, MAX_BALLS = 60, DROPS = 12 };

// Faces that are less open than this are closed, and the surface keeps this far from a cell's centre.
static const double SMALLEST_SHARE = 0.01;

typedef struct {
    double centre[3], radius;
} Ball;

typedef struct {
    const Lattice *lattice;
    double size[3], shortest;
    int ball_count;
    Ball balls[MAX_BALLS], pocket;
} Shapes;

const char *benchmark_problem_name(int kind) {
    static const char *const names[] = {
        [PROBLEM_BOX] = "box", [PROBLEM_OBSTACLES] = "obstacles", [PROBLEM_SURFACE] = "surface", NULL};
    return names[kind];
}

Lattice benchmark_lattice(int dim, const int64_t cells[3]) {
    const double spacing = 1 / fmax(fmax((double)cells[0], (double)cells[1]), (double)cells[2]);
    Lattice lattice = {dim, {cells[0], cells[1], cells[2]}};
    for (int axis = 0; axis < dim; axis++) {
        lattice.spacing[axis] = spacing;
        lattice.length[axis] = spacing * (double)cells[axis];
    }
    return lattice;
}

static double distance_to(const Ball *ball, const double point[3]) {
    double square = 0;
    for (int axis = 0; axis < 3; axis++)
        square += (point[axis] - ball->centre[axis]) * (point[axis] - ball->centre[axis]);
    return sqrt(square) - ball->radius;
}

// Draws balls, with centres between `low` and `high` along one axis, until `count` fit without overlapping.
static void scatter_balls(Shapes *shapes, int count, int axis, double low, double high, double radius) {
    for (uint64_t draw = 0; shapes->ball_count < count && draw < 40000; draw += 4) {
        Ball ball = {.radius = radius * shapes->shortest * (0.6 + 0.8 * random_uniform(SEED, draw))};
        for (int a = 0; a < 3; a++) {
            const double fraction = random_uniform(SEED, draw + 1 + (uint64_t)a);
            ball.centre[a] = shapes->size[a] * (a == axis ? low + (high - low) * fraction : fraction);
        }
        bool fits = true;
        for (int other = 0; other < shapes->ball_count; other++)
            fits &= distance_to(&shapes->balls[other], ball.centre) > ball.radius;
        if (fits)
            shapes->balls[shapes->ball_count++] = ball;
    }
}

static Shapes shapes_create(ProblemKind kind, const Lattice *lattice) {
    Shapes shapes = {lattice, .shortest = INFINITY};
    for (int axis = 0; axis < lattice->dim; axis++) {
        shapes.size[axis] = (double)lattice->cells[axis] * lattice->spacing[axis];
        shapes.shortest = fmin(shapes.shortest, shapes.size[axis]);
    }
    shapes.pocket = (Ball){{0.82 * shapes.size[0], 0.3 * shapes.size[1], 0.4 * shapes.size[2]}, 0.12 * shapes.shortest};
    if (kind == PROBLEM_OBSTACLES)
        scatter_balls(&shapes, lattice->dim == 3 ? MAX_BALLS : 12, 0, 0.08, 0.42, lattice->dim == 3 ? 0.08 : 0.06);
    else
        scatter_balls(&shapes, DROPS, lattice->dim - 1, 0.72, 0.92, 0.05);
    return shapes;
}

static double distance_to_balls(const Shapes *shapes, const double point[3]) {
    double nearest = INFINITY;
    for (const Ball *ball = shapes->balls; ball < shapes->balls + shapes->ball_count; ball++)
        nearest = fmin(nearest, distance_to(ball, point));
    return nearest;
}

// The plate covers the middle half of the cross-section, and leans across x.
static double plate_side(const Shapes *shapes, const double point[3]) {
    return point[0] / shapes->size[0] - 0.6 - 0.15 * (point[1] / shapes->size[1] - 0.5);
}

static bool crosses_plate(const Shapes *shapes, const double from[3], const double to[3]) {
    for (int axis = 1; axis < 3; axis++)
        if (axis < shapes->lattice->dim && fabs((from[axis] + to[axis]) / 2 / shapes->size[axis] - 0.5) > 0.25)
            return false;
    return (plate_side(shapes, from) < 0) != (plate_side(shapes, to) < 0);
}

// The open share of the face between two centres. The pocket is the inside of a shell whose wall is a quarter of its
// radius thick, and closed however coarse the grid.
static double open_share(const Shapes *shapes, const double from[3], const double to[3], double spacing) {
    if (crosses_plate(shapes, from, to) ||
        (distance_to(&shapes->pocket, from) < 0) != (distance_to(&shapes->pocket, to) < 0))
        return 0;
    const double face[3] = {(from[0] + to[0]) / 2, (from[1] + to[1]) / 2, (from[2] + to[2]) / 2};
    const double to_shell = fabs(distance_to(&shapes->pocket, face)) - shapes->pocket.radius / 8;
    const double share = fmin(0.5 + fmin(distance_to_balls(shapes, face), to_shell) / spacing, 1);
    return share < SMALLEST_SHARE ? 0 : share;
}

// Negative in the water.
static double height_above_water(const Shapes *shapes, const double point[3]) {
    const int up = shapes->lattice->dim - 1;
    const double across = up == 2 ? cos(2 * M_PI * point[1] / shapes->size[1]) : 1;
    const double level = shapes->size[up] * (0.5 + 0.1 * sin(3 * M_PI * point[0] / shapes->size[0]) * across);
    return fmin(point[up] - level, distance_to_balls(shapes, point));
}

// The ghost-fluid weight: the surface is nearer than the next centre, by the wet share of the way there.
static double surface_weight(const Shapes *shapes, const double from[3], const double to[3]) {
    const double a = height_above_water(shapes, from), b = height_above_water(shapes, to);
    return (a < 0) == (b < 0) ? 1 : 1 / fmax(fmin(a, b) / -fabs(a - b), SMALLEST_SHARE);
}

// Without the balls that are too far from a row to matter to it.
static Shapes shapes_near(const Shapes *shapes, const Row *row) {
    const double *spacing = shapes->lattice->spacing;
    Shapes near = *shapes;
    near.ball_count = 0;
    for (const Ball *ball = shapes->balls; ball < shapes->balls + shapes->ball_count; ball++) {
        const double closest[3] = {ball->centre[0], (double)row->cell[1] * spacing[1],
                                   (double)row->cell[2] * spacing[2]};
        if (distance_to(ball, closest) < 3 * spacing[0])
            near.balls[near.ball_count++] = *ball;
    }
    return near;
}

// Sets the fixed cells and the weights of the low faces, in the halo too.
static void set_geometry(BenchmarkProblem *benchmark, ProblemKind kind) {
    const Block *block = benchmark->problem.block;
    const Lattice *lattice = &block->layout.lattice;
    const Shapes all = shapes_create(kind, lattice);
    for (Row row = row_first(block, box_grown(block->box, block->dim, 1)); row.valid; row_next(&row)) {
        const Shapes shapes = shapes_near(&all, &row);
        for (int64_t i = 0; i < row.length; i++) {
            double centre[3];
            for (int axis = 0; axis < 3; axis++)
                centre[axis] = ((double)(row.cell[axis] + (axis ? 0 : i)) + 0.5) * lattice->spacing[axis];
            if (benchmark->fixed)
                benchmark->fixed[row.index + i] = height_above_water(&shapes, centre) >= 0;
            for (int axis = 0; axis < 3 && benchmark->weights[axis]; axis++) {
                double below[3] = {centre[0], centre[1], centre[2]};
                below[axis] = ((double)(row.cell[axis] + (axis ? 0 : i)) - 0.5) * lattice->spacing[axis];
                benchmark->weights[axis][row.index + i] =
                    (float)(benchmark->fixed ? surface_weight(&shapes, below, centre)
                                             : open_share(&shapes, below, centre, lattice->spacing[axis]));
            }
        }
    }
}

// Noise, less its mean in each sealed region.
static void set_right_hand_side(BenchmarkProblem *benchmark, Team *team) {
    const Block *block = benchmark->problem.block;
    const int64_t *cells = block->layout.lattice.cells;
    for (Row row = row_first(block, block->box); row.valid; row_next(&row)) {
        const int64_t first = row.cell[0] + cells[0] * (row.cell[1] + cells[1] * row.cell[2]);
        for (int64_t i = 0; i < row.length; i++)
            benchmark->b[row.index + i] = (real)(2 * random_uniform(SEED + 1, (uint64_t)(first + i)) - 1);
    }
    Laplacian matrix = laplacian_create(team, &benchmark->problem);
    double *scratch = block_allocate(block, sizeof(double));
    laplacian_set_coefficients(&matrix, scratch);
    double *means = regions_means(&matrix.sealed, team, benchmark->b);
    for (const Run *run = matrix.sealed.runs; run < matrix.sealed.runs + matrix.sealed.run_count; run++)
        for (ptrdiff_t i = run->index; i < run->index + run->length; i++)
            benchmark->b[i] -= (real)means[run->region];
    free(means);
    block_free(block, scratch, sizeof(double));
    laplacian_destroy(&matrix);
}

BenchmarkProblem benchmark_problem_create(ProblemKind kind, Team *team, const Block *block) {
    BenchmarkProblem benchmark = {{block}, block_allocate(block, sizeof(real))};
    if (kind == PROBLEM_SURFACE)
        benchmark.problem.fixed = benchmark.fixed = block_allocate(block, sizeof(bool));
    else
        benchmark.problem.boundaries[0][1] = POISSON_DIRICHLET;
    for (int axis = 0; axis < block->dim && kind != PROBLEM_BOX; axis++)
        benchmark.problem.weights[axis] = benchmark.weights[axis] = block_allocate(block, sizeof(float));
    if (kind != PROBLEM_BOX)
        set_geometry(&benchmark, kind);
    set_right_hand_side(&benchmark, team);
    return benchmark;
}

void benchmark_problem_destroy(BenchmarkProblem *benchmark) {
    const Block *block = benchmark->problem.block;
    block_free(block, benchmark->b, sizeof(real));
    block_free(block, benchmark->fixed, sizeof(bool));
    for (int axis = 0; axis < 3; axis++)
        block_free(block, benchmark->weights[axis], sizeof(float));
}
