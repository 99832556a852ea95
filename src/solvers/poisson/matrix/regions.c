// Connected components by runs: streaks of a row that are linked along x are joined to those in the rows before by
// union-find. Across ranks, each component then takes the lowest label among its neighbours until none changes;
// anchored ones start from zero.
#include "solvers/poisson/matrix/regions.h"

#include "core/compare.h"
#include "core/memory.h"

#include <stdlib.h>
#include <wchar.h>

enum { ANCHORED = 0 };

typedef struct {
    int64_t first, end; // along the row
    int64_t parent;
    double label; // meaningful at a root
} Streak;

typedef struct {
    const Stencil *stencil;
    const Block *block;
    Streak *streaks;
    size_t count, capacity;
    int64_t *row_starts; // each row's first streak, and the end of the last row's
    double first_label;  // of this rank
} Labelling;

static Streak *root_of(const Labelling *labelling, int64_t streak) {
    Streak *all = labelling->streaks;
    while (all[streak].parent != streak)
        streak = all[streak].parent = all[all[streak].parent].parent;
    return &all[streak];
}

static void join(const Labelling *labelling, int64_t a, int64_t b) {
    Streak *first = root_of(labelling, a), *second = root_of(labelling, b);
    Streak *older = first < second ? first : second, *newer = first < second ? second : first;
    older->label = newer->label == ANCHORED ? ANCHORED : older->label;
    newer->parent = older->parent;
}

static bool any_positive(const float *values, int64_t first, int64_t end) {
    while (first < end && values[first] == 0)
        first++;
    return first < end;
}

// No coefficient is minus zero, so the C library's vectorised search for a word finds the first closed face.
static int64_t first_zero(const float *values, int64_t first, int64_t end) {
    _Static_assert(sizeof(wchar_t) == sizeof(float), "a float is searched for as a wide character");
    const wchar_t *words = (const void *)values, *found = wmemchr(words + first, 0, (size_t)(end - first));
    return found ? found - words : end;
}

static void add_streaks(Labelling *labelling, const RowStencil *row) {
    const int64_t length = row->inverse_diagonal == labelling->stencil->zeros ? 0 : labelling->block->size[0];
    for (int64_t first = 0, end; first < length; first = end) {
        end = first + 1;
        if (row->inverse_diagonal[first] == 0)
            continue;
        end = first_zero(row->low[0], end, length);
        const int64_t id = (int64_t)labelling->count++;
        labelling->streaks = memory_reserve(labelling->streaks, &labelling->capacity, labelling->count, sizeof(Streak));
        labelling->streaks[id] = (Streak){first, end, id, labelling->first_label + (double)id};
    }
}

// Joins the streaks of row `number` to those of an earlier row wherever a link is open between them.
static void join_rows(const Labelling *labelling, int64_t number, int64_t earlier, const float *links) {
    const int64_t *starts = labelling->row_starts;
    for (int64_t a = starts[number], b = starts[earlier]; a < starts[number + 1] && b < starts[earlier + 1];) {
        const Streak *here = &labelling->streaks[a], *there = &labelling->streaks[b];
        if (any_positive(links, here->first > there->first ? here->first : there->first,
                         here->end < there->end ? here->end : there->end))
            join(labelling, a, b);
        ++*(here->end < there->end ? &a : &b);
    }
}

static void mark_anchored(const Labelling *labelling, int64_t number, const RowStencil *row) {
    for (int64_t id = labelling->row_starts[number]; id < labelling->row_starts[number + 1]; id++) {
        const Streak *streak = &labelling->streaks[id];
        Streak *root = root_of(labelling, id);
        for (int axis = 0; axis < 3 && root->label != ANCHORED; axis++)
            if (row->anchor[axis] != labelling->stencil->zeros &&
                any_positive(row->anchor[axis], streak->first, streak->end))
                root->label = ANCHORED;
    }
}

static void label_locally(Labelling *labelling) {
    const Block *block = labelling->block;
    for (int64_t number = 0; number < block->size[1] * block->size[2]; number++) {
        const int64_t j = number % block->size[1], k = number / block->size[1];
        const RowStencil row = stencil_at(labelling->stencil, j, k);
        add_streaks(labelling, &row);
        labelling->row_starts[number + 1] = (int64_t)labelling->count;
        if (j > 0)
            join_rows(labelling, number, number - 1, row.low[1]);
        if (k > 0)
            join_rows(labelling, number, number - block->size[1], row.low[2]);
        mark_anchored(labelling, number, &row);
    }
}

typedef enum { SHOW, ADOPT } Visit;

// Writes a component's label to cells [first, end) of a row, or takes a lower one from beyond their open faces.
static bool visit_faces(Visit visit, Streak *root, const float *links, double *labels, ptrdiff_t beyond, int64_t first,
                        int64_t end) {
    const double before = root->label;
    for (int64_t i = first; i < end; i++) {
        if (visit == SHOW)
            labels[i] = root->label;
        else if (links[i] > 0 && labels[i + beyond] < root->label)
            root->label = labels[i + beyond];
    }
    return root->label != before;
}

// Visits the faces of the box that have cells beyond them. Returns whether a label changed.
static bool visit_surface(const Labelling *labelling, Visit visit, double *labels) {
    const Block *block = labelling->block;
    bool changed = false;
    int64_t number = 0;
    for (Row row = row_first(block, block->box); row.valid; row_next(&row), number++)
        for (int face = 0; face < 2 * block->dim; face++) {
            const int axis = face / 2, side = face % 2;
            if ((block->layout.parts[axis] == 1 && !block->layout.lattice.periodic[axis]) ||
                (axis > 0 && row.cell[axis] != (side ? block->box.high[axis] - 1 : block->box.low[axis])))
                continue;
            const RowStencil stencil = stencil_along(labelling->stencil, &row);
            const int64_t from = face == 1 ? row.length - 1 : 0, to = face == 0 ? 1 : row.length;
            for (int64_t id = labelling->row_starts[number]; id < labelling->row_starts[number + 1]; id++) {
                const Streak *streak = &labelling->streaks[id];
                changed |=
                    visit_faces(visit, root_of(labelling, id), side ? stencil.high[axis] : stencil.low[axis],
                                labels + row.index, side ? block->stride[axis] : -block->stride[axis],
                                streak->first > from ? streak->first : from, streak->end < to ? streak->end : to);
            }
        }
    return changed;
}

static bool on_any_rank(Team *team, bool condition) {
    double value = condition;
    team_max(team, &value, 1);
    return value > 0;
}

// Whether a streak is the one that its component's label came from.
static bool is_origin(const Labelling *labelling, int64_t id) {
    const Streak *streak = &labelling->streaks[id];
    return streak->parent == id && streak->label == labelling->first_label + (double)id;
}

// The labels that this rank gave out and that are still in use, in increasing order.
static int own_labels(const Labelling *labelling, double *labels) {
    int64_t count = 0;
    for (int64_t id = 0; id < (int64_t)labelling->count; id++) {
        if (labels && is_origin(labelling, id))
            labels[count] = labelling->streaks[id].label;
        count += is_origin(labelling, id);
    }
    return team_count(count);
}

// Every sealed region's label, in increasing order.
static double *gather_labels(const Labelling *labelling, Team *team, int64_t *total) {
    int *counts = ALLOCATE(int, 2 * team->size), *offsets = counts + team->size;
    counts[team->rank] = own_labels(labelling, NULL);
    MPI_Allgather(MPI_IN_PLACE, 1, MPI_INT, counts, 1, MPI_INT, team->comm);
    *total = 0;
    for (int rank = 0; rank < team->size; rank++) {
        offsets[rank] = team_count(*total);
        *total += counts[rank];
    }
    double *labels = ALLOCATE(double, *total);
    own_labels(labelling, labels + offsets[team->rank]);
    MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DOUBLE, labels, counts, offsets, MPI_DOUBLE, team->comm);
    free(counts);
    return labels;
}

static void restart(Regions *regions, int64_t count) {
    free(regions->cells);
    free(regions->seed);
    regions->count = count;
    regions->cells = ALLOCATE(double, count);
    regions->seed = ALLOCATE(ptrdiff_t, count);
    regions->run_count = 0;
    for (int64_t region = 0; region < count; region++)
        regions->seed[region] = -1;
}

static void add_run(Regions *regions, Run run, bool is_seed) {
    regions->runs = memory_reserve(regions->runs, &regions->run_capacity, regions->run_count + 1, sizeof(Run));
    regions->runs[regions->run_count++] = run;
    regions->cells[run.region] += (double)run.length;
    if (is_seed)
        regions->seed[run.region] = run.index;
}

static void collect_runs(Regions *regions, Team *team, const Labelling *labelling) {
    int64_t count, number = 0;
    double *labels = gather_labels(labelling, team, &count);
    restart(regions, count);
    for (Row row = row_first(labelling->block, labelling->block->box); row.valid && count; row_next(&row), number++)
        for (int64_t id = labelling->row_starts[number]; id < labelling->row_starts[number + 1]; id++) {
            const Streak *streak = &labelling->streaks[id];
            const double *label =
                bsearch(&root_of(labelling, id)->label, labels, (size_t)count, sizeof(double), compare_doubles);
            if (label)
                add_run(regions, (Run){row.index + streak->first, streak->end - streak->first, label - labels},
                        is_origin(labelling, id));
        }
    team_sum(team, regions->cells, team_count(count));
    free(labels);
}

void regions_find(Regions *regions, Team *team, const Stencil *stencil, Exchange *halo, double *scratch) {
    const Block *block = stencil->block;
    Labelling labelling = {stencil, block, .row_starts = ALLOCATE(int64_t, block->size[1] * block->size[2] + 1)};
    labelling.streaks =
        memory_reserve(NULL, &labelling.capacity, (size_t)(block->size[1] * block->size[2]), sizeof(Streak));
    labelling.first_label = 1 + team->rank * (double)(1ULL << 32);
    label_locally(&labelling);
    for (bool unsettled = own_labels(&labelling, NULL) > 0; on_any_rank(team, unsettled);) {
        visit_surface(&labelling, SHOW, scratch);
        exchange_fill(halo, scratch, sizeof(double));
        unsettled = visit_surface(&labelling, ADOPT, scratch);
    }
    collect_runs(regions, team, &labelling);
    free(labelling.streaks);
    free(labelling.row_starts);
}

void regions_set_whole(Regions *regions, Team *team, const Block *block) {
    restart(regions, 1);
    for (Row row = row_first(block, block->box); row.valid; row_next(&row))
        add_run(regions, (Run){row.index, row.length, 0}, team->rank == 0 && row.index == 0);
    team_sum(team, regions->cells, 1);
}

void regions_destroy(Regions *regions) {
    free(regions->cells);
    free(regions->seed);
    free(regions->runs);
}

double *regions_means(const Regions *regions, Team *team, const real *values) {
    double *means = ALLOCATE(double, regions->count);
    for (const Run *run = regions->runs; run < regions->runs + regions->run_count; run++) {
        double sum = 0;
#pragma omp simd reduction(+ : sum)
        for (ptrdiff_t i = run->index; i < run->index + run->length; i++)
            sum += values[i];
        means[run->region] += sum / regions->cells[run->region];
    }
    if (regions->count)
        team_sum(team, means, team_count(regions->count));
    return means;
}
