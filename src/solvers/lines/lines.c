// Where a line is cut or periodic, the values just outside a rank's piece of it are unknown. A first pass, which only
// reads, then condenses each piece into a Segment. Segments join into longer ones, and the whole line's closes on
// itself. The ranks along a line share out that work, and send eight values a line in all.
#include "solvers/lines/panel.h"

Lines *lines_create(Team *team, const Block *block) {
    Lines *lines = ALLOCATE(Lines, 1);
    lines->block = block;
    const Layout *layout = &block->layout;
    for (int axis = 0, step = 1; axis < 3; step *= (int)layout->parts[axis++]) {
        const int first_rank = team->rank - team->rank / step % (int)layout->parts[axis] * step;
        if (layout->parts[axis] > 1)
            lines->columns[axis] = rank_line_create(team, team->rank < layout_ranks(layout) ? first_rank : -1);
    }
    return lines;
}

void lines_destroy(Lines *lines) {
    if (!lines)
        return;
    for (int axis = 0; axis < 3; axis++)
        rank_line_destroy(&lines->columns[axis]);
    const Scratch buffers[] = {lines->common,      lines->uppers,      lines->values,      lines->apertures,
                               lines->sinks,       lines->segments[0], lines->segments[1], lines->outsides[0],
                               lines->outsides[1], lines->prefixes,    lines->speeds};
    for (int i = 0; i < LENGTH(buffers); i++)
        free(buffers[i].memory);
    free(lines);
}

// The bundles whose reduced systems each rank of a column solves.
static int64_t share_of(const Layout *layout, Box box, int axis) {
    const int64_t bundles = axis == 0 ? wide_round_up(box_extent(box, 1) * box_extent(box, 2)) / LANES
                                      : wide_round_up(box_extent(box, 0)) / LANES * box_extent(box, 3 - axis);
    return (bundles + layout->parts[axis] - 1) / layout->parts[axis];
}

// For one bundle. Successive ranks' segments, and their outsides, are `share` apart.
static void solve_reduced(const Solve *solve, const Segment *segments, Outside *outsides, int ranks, int64_t share) {
    Segment *prefixes = scratch_reserve(&solve->lines->prefixes, ranks, sizeof(Segment));
    prefixes[0] = segments[0];
    for (int rank = 1; rank < ranks; rank++)
        prefixes[rank] = join(&prefixes[rank - 1], &segments[rank * share]);
    Outside outside = solve->is_ring ? close_ring(&prefixes[ranks - 1]) : (Outside){0};
    for (int rank = ranks - 1; rank > 0; rank--) {
        const Joint joint = joint_between(&prefixes[rank - 1], &segments[rank * share]);
        outsides[rank * share] = (Outside){evaluate(joint.low, outside), outside.after};
        outside.after = evaluate(joint.high, outside);
    }
    outsides[0] = outside;
}

static void solve_across_ranks(Solve *solve, const RankLine *column) {
    Lines *lines = solve->lines;
    const int64_t share = share_of(&lines->block->layout, lines->block->box, solve->system->axis);
    const int64_t bundles = share * column->ranks;
    Segment *segments = scratch_reserve(&lines->segments[1], bundles, sizeof(Segment));
    Outside *outsides = scratch_reserve(&lines->outsides[1], bundles, sizeof(Outside));
    solve->segments = scratch_reserve(&lines->segments[0], bundles, sizeof(Segment));
    solve->outsides = scratch_reserve(&lines->outsides[0], bundles, sizeof(Outside));
    for (int64_t bundle = 0; bundle < bundles && box_volume(solve->box) == 0; bundle++)
        solve->segments[bundle] = empty_segment();

    panels_sweep(solve, CONDENSE);
    rank_line_swap(column, solve->segments, segments, share * (int64_t)(sizeof(Segment) / sizeof(real)));
    for (int64_t bundle = 0; bundle < share; bundle++)
        solve_reduced(solve, segments + bundle, outsides + bundle, column->ranks, share);
    rank_line_swap(column, outsides, solve->outsides, share * (int64_t)(sizeof(Outside) / sizeof(real)));
    panels_sweep(solve, FINISH);
}

void lines_solve(Lines *lines, const LineSystem *system, real *values) {
    const Block *block = lines->block;
    const Lattice *lattice = &block->layout.lattice;
    const int axis = system->axis;
    const Box box = box_intersection(block->box, system->unknowns);
    Solve solve = {lines,
                   system,
                   values,
                   box,
                   box.low[axis] - block->box.low[axis],
                   block->size[axis],
                   lattice->periodic[axis] && box_extent(system->unknowns, axis) == lattice->cells[axis]};
    solve.mirror[0] = !solve.is_ring && box.low[axis] == system->unknowns.low[axis] ? (real)system->ends[0] : 0;
    solve.mirror[1] = !solve.is_ring && box.high[axis] == system->unknowns.high[axis] ? (real)system->ends[1] : 0;
    if (system->apertures || system->sinks || system->current.speeds)
        solve.uppers =
            scratch_reserve(&lines->uppers, solve.end * (axis ? WIDEST_PANEL : TRANSPOSED_PANEL), sizeof(Wide));
    if (!system->current.speeds)
        solve.common = panel_factor_open_water(&solve);
    if (lines->columns[axis].ranks)
        solve_across_ranks(&solve, &lines->columns[axis]);
    else
        panels_sweep(&solve, SOLVE_WHOLE);
}

Traffic lines_traffic(const Layout *layout, int rank, int axis) {
    const int64_t share = share_of(layout, layout_box(layout, rank), axis);
    Traffic traffic = rank_line_traffic(layout->parts[axis], share * (int64_t)(sizeof(Segment) / sizeof(real)));
    traffic_add(&traffic, rank_line_traffic(layout->parts[axis], share * (int64_t)(sizeof(Outside) / sizeof(real))), 1);
    return traffic;
}
