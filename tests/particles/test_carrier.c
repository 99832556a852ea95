#include "particles/carried/carrier.h"
#include "support/support.h"

#include <math.h>

enum { POINTS = 60, LID = 3 }; // the latter is y_max
static const double LID_VELOCITY[3] = {0.7, 0, -0.4};
static const double ROUND_OFF = 2000 * REAL_EPSILON;

// A random flow that is free of divergence on its grid, as one team holds it.
typedef struct {
    Scene scene;
    Block block;
    real *velocity[3];
    Carrier *carrier;
} Flow;

typedef struct {
    Lattice lattice;
    bool slips;
} Setting;

static bool is_on_wall(const Lattice *lattice, int axis, int64_t face) {
    return axis < lattice->dim && !lattice->periodic[axis] && (face <= 0 || face >= lattice->cells[axis]);
}

// Along the edge that starts at a cell's low corner. It is zero on walls, so nothing flows through them.
static double circulation(const Lattice *lattice, int along, const int64_t corner[3]) {
    int64_t key = along;
    for (int axis = 0; axis < 3; axis++) {
        if (axis != along && is_on_wall(lattice, axis, corner[axis]))
            return 0;
        key = 64 * key + (corner[axis] + lattice->cells[axis]) % lattice->cells[axis];
    }
    return 0.02 * scramble(key);
}

static double face_value(const Setting *setting, int component, const int64_t cell[3]) {
    const Lattice *lattice = &setting->lattice;
    if (is_on_wall(lattice, component, cell[component]))
        return 0;
    double flux = 0, area = 1;
    for (int turn = 1; turn <= 2; turn++) {
        const int axis = (component + turn) % 3, edge = (component + 3 - turn) % 3;
        int64_t other[3] = {cell[0], cell[1], cell[2]};
        if (!lattice->periodic[axis] && (cell[axis] < 0 || cell[axis] >= lattice->cells[axis])) {
            other[axis] += cell[axis] < 0 ? 1 : -1;
            const double wall = 2 * axis + (cell[axis] > 0) == LID ? LID_VELOCITY[component] : 0;
            const double inside = face_value(setting, component, other);
            return setting->slips ? inside : 2 * wall - inside;
        }
        other[axis]++;
        flux += (turn == 1 ? 1 : -1) * (circulation(lattice, edge, other) - circulation(lattice, edge, cell));
        area *= axis < lattice->dim ? lattice_width(lattice, axis, cell[axis]) : 1;
    }
    return flux / area;
}

static void follow(Flow *flow, const Setting *setting, double factor, Step step) {
    const Block *block = &flow->block;
    const Box stored = box_grown(block->box, block->dim, 1);
    for (int component = 0; component < block->dim; component++)
        for (int64_t n = 0, cell[3]; n < box_volume(stored); n++) {
            numbered_cell(stored, n, cell);
            flow->velocity[component][block_index(block, cell)] = (real)(factor * face_value(setting, component, cell));
        }
    carrier_follow(flow->carrier, step);
}

static void flow_create(Flow *flow, const Setting *setting, const Layout *layout, Team *team, Expression *given) {
    *flow = (Flow){{{{layout->lattice.dim}}}, block_create(layout, team->rank, 1)};
    for (int axis = 0; axis < flow->block.dim; axis++) {
        flow->velocity[axis] = block_allocate(&flow->block, sizeof(real));
        flow->scene.domain.periodic |= (unsigned)layout->lattice.periodic[axis] << axis;
        for (int face = 0; face < FACE_COUNT; face++)
            flow->scene.domain.boundaries[face].velocity[axis] = setting->slips ? NULL : given;
    }
    flow->carrier = carrier_create(team, &flow->scene, (Medium){&flow->block, flow->velocity});
    follow(flow, setting, 1, (Step){0});
}

static void flow_destroy(Flow *flow) {
    carrier_destroy(flow->carrier);
    for (int axis = 0; axis < 3; axis++)
        block_free(&flow->block, flow->velocity[axis], sizeof(real));
}

static double velocity_at(const Flow *flow, const double point[3], double time, int component) {
    real position[3][64] = {{(real)point[0]}, {(real)point[1]}, {(real)point[2]}}, velocity[3][64] = {0};
    carrier_velocity(flow->carrier, time, 1, (real *[]){position[0], position[1], position[2]},
                     (real *[]){velocity[0], velocity[1], velocity[2]});
    return velocity[component][0];
}

static double face_of(const Lattice *lattice, int axis, int64_t index) {
    return lattice_face(lattice, axis, index) - lattice->origin[axis];
}

// Within `margin` of the rank's cells, along the axes that it does not span.
static void scatter(const Flow *flow, int index, double margin, double point[3]) {
    const Block *block = &flow->block;
    const Lattice *lattice = &block->layout.lattice;
    for (int axis = 0; axis < block->dim; axis++) {
        const double low = face_of(lattice, axis, block->box.low[axis]);
        const double high = face_of(lattice, axis, block->box.high[axis]);
        const double half = (high - low) / 2 + margin * carrier_reach(flow->carrier, axis);
        point[axis] = (low + high) / 2 + half * scramble(3 * index + axis);
    }
}

typedef void Check(Flow *flow, const Setting *setting, Expression *given);

static void check_setting(const Setting *setting, Check *check) {
    Scope *scope = scope_create();
    Expression *given = expression_compile(scope, "0", 0, "velocity", &(Error){0});
    const Layouts layouts = all_layouts(&setting->lattice, world.size, false);
    for (const Layout *layout = layouts.at; layout < layouts.at + layouts.count; layout++) {
        describe_case("%s%s", layout_text(layout).text, setting->slips ? ", slip" : "");
        Flow flow;
        flow_create(&flow, setting, layout, &world, given);
        check(&flow, setting, given);
        flow_destroy(&flow);
    }
    scope_destroy(scope);
}

static void check_everywhere(Check *check) {
    static const struct {
        int64_t cells[3];
        int periodic, stretched;
    } GRIDS[] = {{{9, 8}, 0, 0},    {{13, 8}, 1, 2},   {{8, 2}, 3, 0},   {{7, 16}, 2, 3},
                 {{5, 4, 6}, 0, 0}, {{4, 9, 3}, 0, 7}, {{8, 5, 4}, 5, 2}};
    for (int i = 0; i < LENGTH(GRIDS); i++) {
        Lattice lattice = sample_lattice(GRIDS[i].cells, GRIDS[i].periodic);
        for (int axis = 0; axis < lattice.dim; axis++)
            if (GRIDS[i].stretched >> axis & 1)
                lattice.stretch[axis] = axis ? stretch_towards_ends(1.5) : stretch_towards_point(2, 0.3);
        for (int slips = 0; slips < 2; slips++)
            check_setting(&(Setting){lattice, slips}, check);
    }
}

// Within each half of a cell the spline is a parabola, whose central difference is exact.
static void check_divergence(Flow *flow, const Setting *setting, __attribute__((unused)) Expression *given) {
    const Lattice *lattice = &setting->lattice;
    for (int64_t n = 0, cell[3]; n < box_volume(flow->block.box) << lattice->dim; n++) {
        numbered_cell(flow->block.box, n >> lattice->dim, cell);
        double point[3] = {0}, divergence = 0, scale = 0;
        for (int axis = 0; axis < lattice->dim; axis++) {
            const double share = (n >> axis & 1 ? 0.75 : 0.25) + 0.1 * scramble(3 * n + axis);
            point[axis] = face_of(lattice, axis, cell[axis]) + share * lattice_width(lattice, axis, cell[axis]);
        }
        for (int axis = 0; axis < lattice->dim; axis++) {
            const double shift = lattice_width(lattice, axis, cell[axis]) / 8;
            for (int sign = -1; sign <= 1; sign += 2) {
                double shifted[3] = {point[0], point[1], point[2]};
                shifted[axis] += sign * shift;
                divergence += sign * velocity_at(flow, shifted, 0, axis) / shift;
                scale += 1 / shift;
            }
        }
        CHECK_NEAR(divergence, 0, ROUND_OFF * scale);
    }
}

TEST(the_velocity_is_free_of_divergence_in_every_corner_of_every_cell) {
    check_everywhere(check_divergence);
}

static void check_continuity(Flow *flow, const Setting *setting, __attribute__((unused)) Expression *given) {
    const Lattice *lattice = &setting->lattice;
    const double shift = 16 * REAL_EPSILON;
    for (int axis = 0; axis < lattice->dim; axis++)
        for (int64_t half = 2 * flow->block.box.low[axis]; half <= 2 * flow->block.box.high[axis]; half++)
            for (int component = 0; component < lattice->dim; component++) {
                double point[3] = {0};
                scatter(flow, (int)half, 0, point);
                point[axis] = (face_of(lattice, axis, half / 2) + face_of(lattice, axis, (half + 1) / 2)) / 2 - shift;
                const double before = velocity_at(flow, point, 0, component);
                point[axis] += 2 * shift;
                CHECK_NEAR(velocity_at(flow, point, 0, component), before, 5 * ROUND_OFF);
            }
}

TEST(the_velocity_is_continuous_at_faces_and_centres) {
    check_everywhere(check_continuity);
}

// The lid's velocity jumps at its edges, and that is spread over the cells next to them.
static bool is_by_an_edge_of_the_lid(const Lattice *lattice, const double point[3]) {
    if (lattice->periodic[1] || point[1] < face_of(lattice, 1, lattice->cells[1] - 2))
        return false;
    for (int axis = 0; axis < lattice->dim; axis += 2)
        if (!lattice->periodic[axis] &&
            (point[axis] < face_of(lattice, axis, 2) || point[axis] > face_of(lattice, axis, lattice->cells[axis] - 2)))
            return true;
    return false;
}

static void check_walls(Flow *flow, const Setting *setting, __attribute__((unused)) Expression *given) {
    const Lattice *lattice = &setting->lattice;
    const int dim = lattice->dim == 3 ? 3 : 2;
    for (int face = 0; face < 2 * dim; face++) {
        const int axis = face / 2;
        if (!is_on_wall(lattice, axis, face % 2 ? flow->block.box.high[axis] : flow->block.box.low[axis]))
            continue;
        for (int index = 0; index < POINTS; index++) {
            double point[3] = {0};
            scatter(flow, index, 0, point);
            point[axis] = face % 2 ? lattice->length[axis] : 0;
            const bool is_held = !setting->slips && !is_by_an_edge_of_the_lid(lattice, point);
            for (int component = 0; component < dim; component++)
                if (component == axis || is_held)
                    CHECK_NEAR(velocity_at(flow, point, 0, component), face == LID ? LID_VELOCITY[component] : 0,
                               ROUND_OFF);
        }
    }
}

TEST(nothing_flows_through_a_wall_or_slips_along_one) {
    check_everywhere(check_walls);
}

static void check_against_one_rank(Flow *flow, const Setting *setting, Expression *given) {
    const Lattice *lattice = &setting->lattice;
    Team alone = team_create(MPI_COMM_SELF);
    Flow whole;
    flow_create(&whole, setting, &(Layout){*lattice, {1, 1, 1}}, &alone, given);
    for (int index = 0; index < 5 * POINTS; index++) {
        double point[3] = {0}, wrapped[3] = {0};
        scatter(flow, index, 1, point);
        for (int axis = 0; axis < lattice->dim; axis++) {
            const double period = lattice->length[axis];
            wrapped[axis] = point[axis] - (lattice->periodic[axis] ? period * floor(point[axis] / period) : 0);
        }
        for (int component = 0; component < lattice->dim; component++)
            CHECK_NEAR(velocity_at(flow, point, 0, component), velocity_at(&whole, wrapped, 0, component), ROUND_OFF);
    }
    flow_destroy(&whole);
    team_destroy(&alone);
}

TEST(each_rank_knows_the_same_velocity_as_far_as_it_reaches) {
    check_everywhere(check_against_one_rank);
}

static void check_time(Flow *flow, const Setting *setting, __attribute__((unused)) Expression *given) {
    double point[3] = {0};
    scatter(flow, 0, 0, point);
    const double first = velocity_at(flow, point, 0, 0);
    follow(flow, setting, 5, (Step){0, 1, 1});
    follow(flow, setting, -3, (Step){1, 2, 3});
    for (int half = 2; half <= 6; half++)
        CHECK_NEAR(velocity_at(flow, point, half / 2., 0), (9 - 2 * half) * first, 5 * ROUND_OFF);
    CHECK(isfinite(velocity_at(flow, (double[]){NAN, INFINITY, -1e30}, 2, 0)), "a wild point reads beyond the halo");
}

TEST(the_velocity_is_linear_within_the_last_step) {
    check_everywhere(check_time);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_velocity_is_free_of_divergence_in_every_corner_of_every_cell),
        cmocka_unit_test(the_velocity_is_continuous_at_faces_and_centres),
        cmocka_unit_test(nothing_flows_through_a_wall_or_slips_along_one),
        cmocka_unit_test(each_rank_knows_the_same_velocity_as_far_as_it_reaches),
        cmocka_unit_test(the_velocity_is_linear_within_the_last_step),
    };
    support_start();
    return support_finish(cmocka_run_group_tests(tests, NULL, NULL));
}
