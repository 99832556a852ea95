#include "solvers/poisson_case.h"

#include "core/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double TOLERANCE = 1e-8;
static const char *const KINDS[KIND_COUNT] = {"PP", "NN", "DD", "ND", "DN"};
// Stands wherever a solver must not look.
static const float RUBBISH = 1000;

const int64_t SMALL_SIZES[13][3] = {{1, 1},    {2, 2},    {1, 8},    {8, 1},    {3, 4},    {7, 5},   {1, 1, 1},
                                    {2, 2, 2}, {1, 1, 8}, {8, 1, 2}, {2, 8, 1}, {4, 3, 2}, {3, 5, 4}};

double coarse_weight(double weight) {
    return round(256 * weight) / 256;
}

static double draw(const Case *c, const int64_t cell[3], int series) {
    return scramble(8 * (cell_number(lattice_box(&c->layout.lattice), cell) + 1000003 * c->seed) + series);
}

// Near the share of closed faces at which the open ones no longer join up, so that there are many regions.
static double rough_weight(const Case *c, const int64_t cell[3], int axis) {
    const double closed_share = c->layout.lattice.dim == 3 ? 0.55 : 0.35;
    return draw(c, cell, axis) < 2 * closed_share - 1 ? 0 : coarse_weight(pow(3, draw(c, cell, 3 + axis)));
}

static bool is_random_tenth(const Case *c, const int64_t cell[3]) {
    return draw(c, cell, 6) < -0.8;
}

static bool is_random_half(const Case *c, const int64_t cell[3]) {
    return draw(c, cell, 6) < 0;
}

const Shape ROUGH = {"rough", rough_weight}, ROUGH_POOL = {"rough pool", rough_weight, is_random_tenth};
const Shape DROPLETS = {"droplets", NULL, is_random_half};

const char *method_name(int method) {
    return POISSON_OPTIONS[0].choice(method);
}

int method_named(const char *name) {
    for (int method = 0; method_name(method); method++)
        if (strcmp(method_name(method), name) == 0)
            return method;
    fail_at(__FILE__, __LINE__, "there is no method %s", name);
}

int first_iterative(void) {
    return method_named("fft") + 1;
}

Layouts layouts_of(const int64_t cells[3]) {
    const Lattice lattice = sample_lattice(cells, 0);
    return all_layouts(&lattice, world.size, false);
}

int mix_count(const int64_t cells[3], int kind_count) {
    return kind_count * kind_count * (cells[2] ? kind_count : 1);
}

Case case_create(int method, Layout layout, int mix, int kind_count) {
    Case c = {.layout = layout,
              .settings = {.solver = method, .tolerance = TOLERANCE, .max_iterations = -1, .omega = NAN}};
    for (int axis = 0; axis < layout.lattice.dim; axis++, mix /= kind_count) {
        c.kinds[axis] = mix % kind_count;
        c.layout.lattice.periodic[axis] = c.kinds[axis] == PERIODIC;
    }
    return c;
}

Case planned_case(int method, const int64_t cells[3], int kind) {
    Case c = case_create(method, (Layout){sample_lattice(cells, 0)}, kind * (1 + 5 + 25), KIND_COUNT);
    PoissonPlan plan;
    Error error = {0};
    CHECK(poisson_plan(&c.settings, &c.layout.lattice, true, world.size, &plan, &error), "%s", error.message);
    c.layout = plan.layout;
    return c;
}

int64_t cell_count(const Case *c) {
    return box_volume(lattice_box(&c->layout.lattice));
}

Case shaped(Case c, Shape shape, int64_t seed) {
    c.shape = shape;
    c.seed = seed;
    return c;
}

Case stretched(Case c, int axis, double strength, bool towards_ends) {
    Lattice *lattice = &c.layout.lattice;
    lattice->length[axis] = (double)lattice->cells[axis] * lattice->spacing[axis];
    lattice->stretch[axis] = towards_ends ? stretch_towards_ends(strength) : stretch_towards_point(strength, 0.3);
    return c;
}

static bool is_transform(const Case *c) {
    return c->settings.solver < first_iterative() && !c->shape.name && lattice_stretched_count(&c->layout.lattice) < 2;
}

static void wrap(const Case *c, const int64_t cell[3], int64_t wrapped[3]) {
    const Lattice *lattice = &c->layout.lattice;
    for (int axis = 0; axis < 3; axis++)
        wrapped[axis] =
            lattice->periodic[axis] ? (cell[axis] + lattice->cells[axis]) % lattice->cells[axis] : cell[axis];
}

// A face's area over the distance between the centres on either side, against those of the mean cell.
static double stretching(const Lattice *lattice, const int64_t cell[3], int axis) {
    double factor = 1;
    for (int a = 0; a < lattice->dim; a++) {
        const double width = lattice_width(lattice, a, cell[a]) / lattice->spacing[a];
        factor *= a != axis ? width : 2 / (width + lattice_width(lattice, a, cell[a] - 1) / lattice->spacing[a]);
    }
    return factor;
}

// Only the transform method keeps weights in double.
static double weight_at(const Case *c, const int64_t cell[3], int axis) {
    int64_t wrapped[3];
    wrap(c, cell, wrapped);
    const double weight = c->shape.weight ? c->shape.weight(c, wrapped, axis) : 1;
    if (!lattice_stretched_count(&c->layout.lattice))
        return (float)weight;
    const double product = weight * stretching(&c->layout.lattice, wrapped, axis);
    return is_transform(c) ? product : (float)product;
}

static bool is_fixed_at(const Case *c, const int64_t cell[3]) {
    int64_t wrapped[3];
    wrap(c, cell, wrapped);
    return c->shape.is_fixed && c->shape.is_fixed(c, wrapped);
}

// The value beyond a face is sign * x[beyond].
typedef struct {
    double coupling, sign;
    int64_t beyond;
} Face;

static Face face_of(const Case *c, int64_t n, int face) {
    const Lattice *lattice = &c->layout.lattice;
    const int axis = face / 2, side = face % 2;
    int64_t cell[3], next[3];
    numbered_cell(lattice_box(lattice), n, cell);
    cell[axis] += side;
    const double coupling = weight_at(c, cell, axis) / (lattice->spacing[axis] * lattice->spacing[axis]);
    cell[axis] += side - 1;
    wrap(c, cell, next);
    if (!box_contains(lattice_box(lattice), next))
        return (Face){coupling, KINDS[c->kinds[axis]][side] == 'D' ? -1 : 1, n};
    return is_fixed_at(c, next) ? (Face){coupling, 0, n} : (Face){coupling, 1, cell_number(lattice_box(lattice), next)};
}

// Lists the cells that can be reached from members[0], and marks them as ANCHORED for now. Returns how many there are.
static int64_t flood(const Case *c, int64_t *labels, int64_t *members, bool *is_anchored) {
    int64_t count = 1;
    labels[members[0]] = ANCHORED;
    for (int64_t i = 0; i < count; i++)
        for (int side = 0; side < 2 * c->layout.lattice.dim; side++) {
            const Face face = face_of(c, members[i], side);
            *is_anchored |= face.coupling > 0 && face.sign < 1;
            if (face.coupling > 0 && labels[face.beyond] == TAKES_NO_PART)
                labels[members[count++] = face.beyond] = ANCHORED;
        }
    return count;
}

int64_t *label_regions(const Case *c, int64_t *sealed_count) {
    int64_t *labels = ALLOCATE(int64_t, cell_count(c)), *members = ALLOCATE(int64_t, cell_count(c));
    for (int64_t n = 0; n < cell_count(c); n++)
        labels[n] = TAKES_NO_PART;
    *sealed_count = 0;
    for (int64_t n = 0, cell[3]; n < cell_count(c); n++) {
        numbered_cell(lattice_box(&c->layout.lattice), n, cell);
        if (labels[n] != TAKES_NO_PART || is_fixed_at(c, cell))
            continue;
        bool is_anchored = false;
        members[0] = n;
        const int64_t count = flood(c, labels, members, &is_anchored);
        for (int64_t i = 0; i < count && !is_anchored; i++)
            labels[members[i]] = count > 1 ? *sealed_count : TAKES_NO_PART;
        *sealed_count += !is_anchored && count > 1;
    }
    free(members);
    return labels;
}

// Takes out the constants that the problem cannot see.
static void remove_means(const Case *c, const int64_t *labels, int64_t sealed_count, double *values) {
    double *sums = ALLOCATE(double, sealed_count), *counts = ALLOCATE(double, sealed_count);
    for (int64_t n = 0; n < cell_count(c); n++)
        if (labels[n] >= 0) {
            sums[labels[n]] += values[n];
            counts[labels[n]]++;
        }
    for (int64_t n = 0; n < cell_count(c); n++)
        values[n] -= labels[n] >= 0 ? sums[labels[n]] / counts[labels[n]] : 0;
    free(sums);
    free(counts);
}

double *right_hand_side(const Case *c, int64_t series) {
    int64_t sealed_count, *labels = label_regions(c, &sealed_count);
    double *b = ALLOCATE(double, cell_count(c));
    for (int64_t n = 0; n < cell_count(c); n++)
        b[n] = scramble(2 * n + series);
    remove_means(c, labels, sealed_count, b);
    // The transform method ignores no cell, not even the only one of a sealed box.
    const double ignored = c->shape.name ? NAN : 0;
    for (int64_t n = 0; n < cell_count(c); n++)
        b[n] = labels[n] == TAKES_NO_PART ? ignored : (real)b[n];
    free(labels);
    return b;
}

// |b - A x| is within the tolerance of |b|, or a few roundings of |A| |x|. A large constant in x earns no allowance.
static void check_residual(const Case *c, const double *b, const double *x, double tolerance) {
    int64_t sealed_count, *labels = label_regions(c, &sealed_count);
    double *centred = memcpy(ALLOCATE(double, cell_count(c)), x, (size_t)cell_count(c) * sizeof(double));
    remove_means(c, labels, sealed_count, centred);
    double r_squared = 0, b_squared = 0, terms_squared = 0;
    for (int64_t n = 0; n < cell_count(c); n++) {
        if (labels[n] == TAKES_NO_PART) {
            CHECK(x[n] == 0, "cell number %d takes no part, but its x is %g", (int)n, x[n]);
            continue;
        }
        double r = b[n], terms = 0;
        for (int side = 0; side < 2 * c->layout.lattice.dim; side++) {
            const Face face = face_of(c, n, side);
            r += face.coupling * (face.sign * x[face.beyond] - x[n]);
            terms += 2 * face.coupling * centred[n];
        }
        r_squared += r * r;
        b_squared += b[n] * b[n];
        terms_squared += terms * terms;
    }
    const double allowed = tolerance * sqrt(b_squared) + 8 * REAL_EPSILON * sqrt(terms_squared);
    CHECK(isfinite(allowed) && sqrt(r_squared) <= allowed, "the residual is %g, above %g, for a right-hand side of %g",
          sqrt(r_squared), allowed, sqrt(b_squared));
    free(centred);
    free(labels);
}

Piece *piece_create(const Case *c) {
    Piece *piece = ALLOCATE(Piece, 1);
    Layout layout = c->layout;
    // As the plan would have it.
    layout.float_rows |=
        c->settings.solver == method_named("pcg_multigrid") || lattice_stretched_count(&layout.lattice) > 1;
    piece->block = block_create(&layout, world.rank, 1 + (c->kinds[0] + c->kinds[1] + world.size) % 2); // either halo
    PoissonProblem *problem = &piece->problem;
    problem->block = &piece->block;
    for (int axis = 0; axis < layout.lattice.dim; axis++) {
        for (int side = 0; side < 2; side++)
            problem->boundaries[axis][side] = KINDS[c->kinds[axis]][side] == 'D' ? POISSON_DIRICHLET : POISSON_NEUMANN;
        if (c->shape.weight)
            problem->weights[axis] = piece->weights[axis] = block_allocate(&piece->block, sizeof(float));
    }
    if (c->shape.is_fixed)
        problem->fixed = piece->fixed = block_allocate(&piece->block, sizeof(bool));
    piece_reshape(piece, c);
    return piece;
}

static void set_weights(const Case *c, const Block *block, int axis, float *weights) {
    for (ptrdiff_t i = 0; i < block->length; i++)
        weights[i - block->lead] = RUBBISH;
    Box faces = block->box;
    faces.high[axis]++;
    for (int64_t n = 0, cell[3]; n < box_volume(faces); n++) {
        numbered_cell(faces, n, cell);
        weights[block_index(block, cell)] = (float)weight_at(c, cell, axis);
    }
}

void piece_reshape(Piece *piece, const Case *c) {
    const Block *block = &piece->block;
    describe_case("%s on %s, ends %s %s %s, spacing %s, stretches %d %d %d, omega %g, shape %s with seed %d",
                  method_name(c->settings.solver), layout_text(&c->layout).text, KINDS[c->kinds[0]], KINDS[c->kinds[1]],
                  block->dim == 3 ? KINDS[c->kinds[2]] : "", text_point(c->layout.lattice.spacing, block->dim).text,
                  c->layout.lattice.stretch[0].function, c->layout.lattice.stretch[1].function,
                  c->layout.lattice.stretch[2].function, c->settings.omega, c->shape.name ? c->shape.name : "plain",
                  (int)c->seed);
    for (int axis = 0; axis < block->dim && piece->weights[axis]; axis++)
        set_weights(c, block, axis, piece->weights[axis]);
    const Box with_halo = box_grown(block->box, block->dim, 1);
    for (int64_t n = 0, cell[3]; piece->fixed && n < box_volume(with_halo); n++) {
        numbered_cell(with_halo, n, cell);
        piece->fixed[block_index(block, cell)] = is_fixed_at(c, cell);
    }
}

void piece_destroy(Piece *piece) {
    for (int axis = 0; axis < 3; axis++)
        block_free(&piece->block, piece->weights[axis], sizeof(float));
    block_free(&piece->block, piece->fixed, sizeof(bool));
    free(piece);
}

Poisson *create_solver(const Case *c, const Piece *piece) {
    Error error = {0};
    Poisson *poisson = poisson_create(&world, &piece->problem, &c->settings, &error);
    CHECK(poisson, "%s", error.message);
    return poisson;
}

Laplacian create_matrix(const Piece *piece) {
    Laplacian matrix = laplacian_create(&world, &piece->problem);
    double *scratch = block_allocate(&piece->block, sizeof(double));
    laplacian_set_coefficients(&matrix, scratch);
    block_free(&piece->block, scratch, sizeof(double));
    return matrix;
}

// This rank's part of a whole field. The halo and the padding hold rubbish, which no solver may take in.
static real *scatter(const Block *block, const double *whole) {
    real *array = block_allocate(block, sizeof(real));
    for (ptrdiff_t i = 0; i < block->length; i++)
        array[i - block->lead] = RUBBISH;
    for (int64_t n = 0, cell[3]; n < box_volume(block->box); n++) {
        numbered_cell(block->box, n, cell);
        array[block_index(block, cell)] = (real)whole[cell_number(lattice_box(&block->layout.lattice), cell)];
    }
    return array;
}

Outcome solve(const Case *c, Poisson *poisson, const Block *block, const double *b, const double *guess, double *x) {
    real *values = scatter(block, b), *start = guess ? scatter(block, guess) : NULL;
    Outcome outcome = {0};
    outcome.solved =
        poisson_solve(poisson, (PoissonSystem){values, start, .observer = c->observer, .forgiven = c->forgiven},
                      &outcome.result, &outcome.error);
    memset(x, 0, (size_t)cell_count(c) * sizeof(double));
    for (int64_t n = 0, cell[3]; n < box_volume(block->box); n++) {
        numbered_cell(block->box, n, cell);
        x[cell_number(lattice_box(&c->layout.lattice), cell)] = values[block_index(block, cell)];
    }
    team_sum(&world, x, (int)cell_count(c));
    if (outcome.solved)
        check_residual(c, c->forgiven > 0 ? c->matched : b, x, is_transform(c) ? 0 : c->settings.tolerance);
    block_free(block, values, sizeof(real));
    block_free(block, start, sizeof(real));
    return outcome;
}

Outcome solve_afresh(const Case *c, const double *b, const double *guess, double *x) {
    Piece *piece = piece_create(c);
    Poisson *poisson = create_solver(c, piece);
    const Outcome outcome = solve(c, poisson, &piece->block, b, guess, x);
    poisson_destroy(poisson);
    piece_destroy(piece);
    return outcome;
}

Outcome attempt(const Case *c, double *b) {
    double *x = ALLOCATE(double, cell_count(c));
    const Outcome outcome = solve_afresh(c, b, NULL, x);
    free(x);
    free(b);
    return outcome;
}

int64_t check_solves(Case c) {
    const Outcome outcome = attempt(&c, right_hand_side(&c, 0));
    CHECK(outcome.solved, "%s", outcome.error.message);
    return outcome.result.iterations;
}
