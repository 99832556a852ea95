// Rows are taken a cell at a time. All particles in the cells round it are first copied into one run, which each of its
// rows then scans in whole registers.
#include "particles/store/neighbours.h"

#include "core/floats.h"
#include "core/gather.h"
#include "particles/store/bins.h"

// Places as floats from the corner of the bins, and the rows that they are of.
typedef struct {
    float *at[3];
    int32_t *rows;
    size_t capacity;
} Run;

// By cell.
typedef struct {
    Run run;
    int32_t *starts;
    size_t start_capacity;
} Filed;

typedef struct Vicinage {
    Bins bins;
    Vector corner;
    Filed own, ghosts;
    Run candidates;
    int32_t *found; // a list for each lane, `stride` apart
    int32_t counts[LANES];
    size_t stride;
} Vicinage;

void neighbour_lists_destroy(NeighbourLists *lists) {
    const Vicinage none = {0}, *work = lists->work ? lists->work : &none;
    void *const owned[] = {work->own.run.at[0], work->own.starts,       work->ghosts.run.at[0],
                           work->ghosts.starts, work->candidates.at[0], work->found,
                           lists->rows,         lists->starts,          lists->work};
    for (int i = 0; i < LENGTH(owned); i++)
        free(owned[i]);
}

// It can be read and written a register past the end. The contents are not kept.
static void reserve_run(Run *run, int64_t count) {
    const size_t room = (size_t)floats_round_up(count) + FLOAT_LANES;
    run->at[0] = registers_reserve(run->at[0], &run->capacity, room, 4 * sizeof(float));
    run->at[1] = run->at[0] + room;
    run->at[2] = run->at[1] + room;
    run->rows = (int32_t *)(run->at[2] + room);
}

static void find_cells(const Store *store, const Bins *bins, int64_t first, int64_t count, int32_t cells[]) {
    memset(cells, 0, (size_t)count * sizeof *cells);
    for (int order = 0; order < 3; order++) {
        const real *at = column_reals(store->position, bins->axes[order]);
        const Bins own = *bins;
        for (int64_t i = 0; at && i < count; i++)
            cells[i] += (bins_coordinate(&own, order, at[first + i]) & own.folds[order]) * own.strides[order];
    }
}

static void file(Store *store, const Vicinage *work, int64_t first, int64_t count, Filed *filed) {
    Run *run = &filed->run;
    reserve_run(run, count);
    filed->starts = memory_reserve(filed->starts, &filed->start_capacity, work->bins.count + 2U, sizeof(int32_t));
    int32_t *cells = (int32_t *)run->at[0];
    find_cells(store, &work->bins, first, count, cells);
    bins_sort(cells, count, filed->starts, work->bins.count, run->rows);
    for (int64_t i = 0; i < count; i++)
        run->rows[i] += (int32_t)first;
    for (int axis = 0; axis < 3; axis++) {
        const real *at = column_reals(store->position, axis);
        for (int64_t i = 0; i < count; i++)
            run->at[axis][i] = at ? (float)(at[run->rows[i]] - work->corner.at[axis]) : 0;
    }
}

// The cells within one of a coordinate, each once, as up to two stretches.
typedef struct {
    int32_t first[2], end[2];
} Stretches;

static Stretches stretches_round(const Bins *bins, int order, int32_t at) {
    const int32_t fold = bins->folds[order], last = bins->last[order] < fold ? bins->last[order] : fold;
    Stretches round = {{at > 0 ? at - 1 : 0}, {(at < last ? at + 1 : last) + 1}};
    if (bins->last[order] > fold && fold > 1 && (at == 0 || at == fold))
        round.end[1] = (round.first[1] = fold - at) + 1;
    return round;
}

enum { MOST_RANGES = 2 * 18 };

typedef struct {
    const Run *run;
    int32_t first, end;
} Span;

static int add_spans(const Vicinage *work, Stretches along, int32_t line, Span spans[], int count) {
    for (int part = 0; part < 2 && along.end[part]; part++)
        for (const Filed *filed = &work->own; filed <= &work->ghosts; filed++) {
            spans[count] =
                (Span){&filed->run, filed->starts[line + along.first[part]], filed->starts[line + along.end[part]]};
            count += spans[count].end > spans[count].first;
        }
    return count;
}

static int list_spans(const Vicinage *work, Vector point, Span spans[]) {
    const Bins *bins = &work->bins;
    Stretches round[3];
    for (int order = 0; order < 3; order++)
        round[order] = stretches_round(bins, order,
                                       bins_coordinate(bins, order, point.at[bins->axes[order]]) & bins->folds[order]);
    int count = 0;
    for (int part = 0; part < 4; part++)
        for (int32_t k = round[2].first[part / 2]; k < round[2].end[part / 2]; k++)
            for (int32_t j = round[1].first[part % 2]; j < round[1].end[part % 2]; j++)
                count = add_spans(work, round[0], j * bins->strides[1] + k * bins->strides[2], spans, count);
    return count;
}

// Returns how many there are. The last register is filled with places that are near nothing.
static int32_t gather_candidates(Vicinage *work, Vector point) {
    Span spans[MOST_RANGES + 1];
    const int span_count = list_spans(work, point, spans);
    int32_t count = 0;
    for (int i = 0; i < span_count; i++)
        count += spans[i].end - spans[i].first;
    reserve_run(&work->candidates, count);
    const Run to = work->candidates;
    for (int32_t i = 0, start = 0; i < span_count; start += spans[i].end - spans[i].first, i++) {
        const Run from = *spans[i].run;
        for (int32_t slot = spans[i].first, place = start; slot < spans[i].end;
             slot += FLOAT_LANES, place += FLOAT_LANES) {
            for (int axis = 0; axis < 3; axis++)
                floats_store(to.at[axis] + place, floats_load(from.at[axis] + slot));
            *(Ints *)(to.rows + place) = *(const Ints *)(from.rows + slot);
        }
    }
    floats_store(to.at[0] + count, INFINITY - (Floats){0});
    return count;
}

// Keeps the lists of the lanes so far.
static void widen_lists(Vicinage *work, int32_t candidates) {
    const size_t stride = 2 * ((size_t)floats_round_up(candidates) + FLOAT_LANES);
    int32_t *found = ALLOCATE(int32_t, LANES * stride);
    for (int lane = 0; lane < LANES && work->found; lane++)
        memcpy(found + lane * stride, work->found + lane * work->stride, work->stride * sizeof *found);
    free(work->found);
    work->found = found;
    work->stride = stride;
}

static void scan(Vicinage *work, int32_t row, int32_t candidates, float reach_squared) {
    const Run run = work->candidates;
    const float own[3] = {work->own.run.at[0][row], work->own.run.at[1][row], work->own.run.at[2][row]};
    int32_t *found = work->found + row % LANES * work->stride, count = 0;
    for (int32_t slot = 0; slot < candidates; slot += FLOAT_LANES) {
        Floats squared = {0};
        for (int axis = 0; axis < 3; axis++) {
            const Floats apart = floats_load(run.at[axis] + slot) - own[axis];
            squared += apart * apart;
        }
        const Ints rows = *(const Ints *)(run.rows + slot);
        count += ints_pack(found + count, rows, floats_bits(squared <= reach_squared) & floats_bits(rows != row));
    }
    work->counts[row % LANES] = count;
}

static void write_register(NeighbourLists *lists, int64_t index, int32_t filler) {
    Vicinage *work = lists->work;
    int32_t most = 0;
    for (int lane = 0; lane < LANES; lane++)
        most = work->counts[lane] > most ? work->counts[lane] : most;
    lists->starts[index + 1] = lists->starts[index] + (int64_t)most * LANES;
    lists->rows =
        memory_reserve(lists->rows, &lists->capacity, (size_t)lists->starts[index + 1] + LANES, sizeof(int32_t));
    int32_t *rows = lists->rows + lists->starts[index];
    for (int64_t i = 0; i < (most + 1LL) * LANES; i++)
        rows[i] = filler;
    for (int lane = 0; lane < LANES; lane++) {
        const int32_t *found = work->found + lane * work->stride;
        for (int64_t i = 0, count = work->counts[lane]; i < count; i++)
            rows[i * LANES + lane] = found[i];
        work->counts[lane] = 0;
    }
}

static void list_all(const Store *store, double reach, NeighbourLists *lists) {
    Vicinage *work = lists->work;
    const int32_t count = (int32_t)store->rows.count, filler = team_count(store->rows.count + store->rows.ghost_count);
    for (int32_t cell = 0; cell < work->bins.count; cell++) {
        const int32_t first = work->own.starts[cell], end = work->own.starts[cell + 1];
        if (first == end)
            continue;
        const int32_t candidates = gather_candidates(work, store_position(store, first));
        if ((size_t)candidates + FLOAT_LANES > work->stride)
            widen_lists(work, candidates);
        for (int32_t row = first; row < end; row++) {
            scan(work, row, candidates, (float)(reach * reach));
            if (row % LANES == LANES - 1 || row == count - 1)
                write_register(lists, row / LANES, filler);
        }
    }
}

void store_list_neighbours(Store *store, double reach, NeighbourLists *lists) {
    Vicinage *work = lists->work = lists->work ? lists->work : ALLOCATE(Vicinage, 1);
    const int64_t count = store->rows.count;
    const Bounds bounds = bins_bounds(store, count);
    work->corner = bounds.low;
    work->bins = bins_create(bounds, reach, count);
    find_cells(store, &work->bins, 0, count, store_keys(store));
    store_sort_by_keys(store, work->bins.count);
    store_gather_ghosts(store, reach);
    file(store, work, 0, count, &work->own);
    file(store, work, count, store->rows.ghost_count, &work->ghosts);
    lists->starts = memory_reserve(lists->starts, &lists->start_capacity, (size_t)count / LANES + 2, sizeof(int64_t));
    lists->starts[0] = 0;
    list_all(store, reach + 4 * FLT_EPSILON * (reach + bounds_diagonal(bounds)), lists);
}
