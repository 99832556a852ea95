// One pass over the grains finds their contacts and moves them. Pairs are listed under their earlier row, so once the
// pass is beyond a grain, its load is whole and nothing will look at it again. Each grain thus comes from memory once.
#include "particles/grains/immersion.h"

#include "core/floats.h"

// How many pairs are sifted at a time.
enum { SIEVE = 256, QUEUE_CAPACITY = 2 * CONTACT_BATCH + SIEVE + FLOAT_LANES };

static const Quad VECTOR_PART = {1, 1, 1, 0}, MINUS_VECTOR_PART = {-1, -1, -1, 1};

// Pairs that may touch. They wait for a whole batch, and for one more behind it whose records can be fetched meanwhile.
typedef struct {
    int64_t sifted;
    int count;
    int32_t first[QUEUE_CAPACITY], second[QUEUE_CAPACITY], springs[QUEUE_CAPACITY];
} Queue;

// A bit for each of a register of pairs.
KERNEL unsigned find_close(const Quad apart[FLOAT_LANES], real margin) {
    unsigned bits = 0;
    for (int lane = 0; lane < FLOAT_LANES; lane += LANES) {
        Wide parts[4];
        wide_load_quads(apart + lane, parts);
        const Wide reach = parts[3] / 2 + margin;
        bits |= wide_bits(wide_dot(parts, parts) < reach * reach) << lane;
    }
    return bits;
}

static void sift(Grains *grains, real margin, Queue *queue) {
    const Quad *body = grains->body->rows;
    const int32_t *first = grains->pairs.first + queue->sifted, *second = grains->pairs.second + queue->sifted;
    int32_t *springs = grains->springs.of_pair + queue->sifted;
    const int64_t left = grains->pairs.count - queue->sifted;
    const int count = left < SIEVE ? (int)left : SIEVE;
    _Alignas(SIMD_BYTES) Quad apart[SIEVE];
    for (int64_t i = 0; i < count; i += FLOAT_LANES) {
        __builtin_prefetch(springs + i);
        __builtin_prefetch(first + i + SIEVE);
        __builtin_prefetch(second + i + SIEVE);
    }
    for (int64_t i = 0; i < count; i += FLOAT_LANES)
#pragma GCC unroll 16
        for (int64_t pair = i; pair < i + FLOAT_LANES; pair++)
            apart[pair] = body[first[pair]] + MINUS_VECTOR_PART * body[second[pair]];
    int queued = queue->count;
    for (int i = 0; i < count; i += FLOAT_LANES) {
        const unsigned close =
            find_close(apart + i, margin) & (count - i < FLOAT_LANES ? (1U << (count - i)) - 1 : ~0U);
        for (unsigned bare = close & floats_bits(*(Ints *)(springs + i) < 0); bare; bare &= bare - 1) {
            const int pair = i + __builtin_ctz(bare);
            springs[pair] = springs_of_pair(grains, first[pair], second[pair]);
        }
        ints_pack(queue->first + queued, *(const Ints *)(first + i), close);
        ints_pack(queue->second + queued, *(const Ints *)(second + i), close);
        queued += ints_pack(queue->springs + queued, *(const Ints *)(springs + i), close);
    }
    queue->count = queued;
    queue->sifted += count;
}

// The batch starts at `at` in the queue. Second grains come in an order that the processor cannot foresee.
KERNEL void gather(const Grains *grains, const Queue *queue, int at, bool has_sizes, bool rolls,
                   Contacts *restrict contacts) {
    const Quad *body = grains->body->rows;
    const Stride *stride = grains->stride->rows;
    const Load *loads = grains->loads;
    const Quad *sliding = grains->springs.sliding->rows, *rolling = rolls ? grains->springs.rolling->rows : NULL;
    const Oct signs = {-1, -1, -1, 1, 1, 1, 1, (real)grains->population.set_count};
    const int32_t *first = queue->first + at, *second = queue->second + at, *springs = queue->springs + at;
#pragma GCC unroll 2
    for (int64_t i = 0, count = contacts->count; i < count; i++) {
        const int64_t a = first[i], b = second[i];
        __builtin_prefetch(stride + second[i + CONTACT_BATCH]);
        __builtin_prefetch(loads + b);
        __builtin_prefetch(sliding + springs[i + CONTACT_BATCH]);
        contacts->apart[i] = body[a] + MINUS_VECTOR_PART * body[b];
        contacts->closing[i].all = stride[a].all + signs * stride[b].all;
        contacts->sliding[i] = sliding[springs[i]];
        if (has_sizes)
            contacts->product[i] = body[a][3] * body[b][3];
        if (rolls) {
            contacts->turning[i] = (body[b][3] * stride[a].rim - body[a][3] * stride[b].rim) / contacts->product[i];
            contacts->rolling[i] = rolling[springs[i]];
        }
    }
}

KERNEL void scatter(const Grains *grains, const Queue *queue, int at, bool rolls, const Contacts *restrict contacts) {
    const Quad *body = grains->body->rows;
    Quad *sliding = grains->springs.sliding->rows, *rolling = rolls ? grains->springs.rolling->rows : NULL;
    Load *loads = grains->loads;
    const Oct signs = {-1, -1, -1, 0, 1, 1, 1, 0};
    const int32_t *first = queue->first + at, *second = queue->second + at, *springs = queue->springs + at;
#pragma GCC unroll 2
    for (int64_t i = 0, count = contacts->count; i < count; i++) {
        const int64_t a = first[i], b = second[i], link = springs[i];
        Load on_first = contacts->load[i], on_second = {signs * on_first.all};
        if (rolls) {
            const Quad couple = contacts->couple[i] / contacts->product[i];
            on_first.torque += body[b][3] * couple;
            on_second.torque -= body[a][3] * couple;
            rolling[link] = contacts->rolling[i];
        }
        loads[a].all += on_first.all;
        loads[b].all += on_second.all;
        sliding[link] = contacts->sliding[i];
    }
}

KERNEL void press_batch(Grains *grains, const Queue *queue, int at, bool has_sizes, bool rolls) {
    gather(grains, queue, at, has_sizes, rolls, grains->between);
    contacts_resolve(grains->between);
    scatter(grains, queue, at, rolls, grains->between);
}

static void press_queue(Grains *grains, Queue *queue) {
    Contacts *contacts = grains->between;
    const int least = queue->sifted < grains->pairs.count ? 2 * CONTACT_BATCH : 1;
    int done = 0;
    for (; queue->count - done >= least; done += contacts->count) {
        contacts->count = queue->count - done < CONTACT_BATCH ? queue->count - done : CONTACT_BATCH;
        if (contacts->rolls)
            press_batch(grains, queue, done, true, true);
        else if (contacts->is_linear)
            press_batch(grains, queue, done, false, false);
        else
            press_batch(grains, queue, done, true, false);
    }
    queue->count -= done;
    int32_t *const lists[] = {queue->first, queue->second, queue->springs};
    for (int i = 0; i < LENGTH(lists) && done; i++)
        memmove(lists[i], lists[i] + done, (size_t)queue->count * sizeof(int32_t));
}

static void move(const Grains *grains, const Sweep *sweep, const Load *loads, int64_t begin, int64_t end) {
    Quad *restrict body = grains->body->rows;
    Stride *restrict stride = grains->stride->rows;
    const real kick = sweep->kick, turn = (real)(kick / particle_inertia(grains->form.dim));
    const Quad before = sweep->before * VECTOR_PART, after = sweep->after * VECTOR_PART;
    const Oct push = {kick, kick, kick, 0, turn, turn, turn, 0};
    const Stride fall = {.velocity = kick * sweep->gravity};
    for (int64_t row = begin; row < end; row++) {
        const real inverse_mass = stride[row].velocity[3];
        if (inverse_mass == 0)
            continue;
        const Quad drifted = body[row] + before * stride[row].velocity;
        stride[row].all += inverse_mass * push * loads[row].all + fall.all;
        body[row] = drifted + after * stride[row].velocity;
    }
    if (grains->immersion)
        immersion_leap(grains->immersion, sweep, loads, begin, end);
}

typedef struct {
    Wide speed_squared;
    Wide sum; // which, unlike the largest, keeps a NaN
} Watch;

static void watch(const Grains *grains, int64_t begin, int64_t end, Watch *seen) {
    const Stride *stride = grains->stride->rows;
    Watch watch = *seen;
    for (int64_t row = begin; row < end; row += LANES) {
        Wide velocity[8];
        wide_load_records(stride + row, 8, velocity);
        const Wide speed_squared = wide_keep(wide_dot(velocity, velocity), wide_first(end - row));
        watch.speed_squared = wide_max(watch.speed_squared, speed_squared);
        watch.sum += speed_squared;
    }
    *seen = watch;
}

static void conclude(Grains *grains, const Watch *seen) {
    grains->extremes.speed_squared = wide_largest(seen->speed_squared);
    const Stride *stride = grains->stride->rows;
    for (int64_t row = 0; !isfinite(wide_sum(seen->sum)) && row < grains->population.store.rows.count; row++)
        if (!isfinite(stride[row].velocity[0] + stride[row].velocity[1] + stride[row].velocity[2]))
            population_fail(&grains->population, row, "has a velocity that is not finite");
}

static void finish_rows(Grains *grains, const Sweep *sweep, int64_t begin, int64_t end, Watch *seen) {
    const size_t bytes = (size_t)(end - begin) * sizeof(Load);
    surfaces_press(grains, sweep, end);
    move(grains, sweep, grains->loads, begin, end);
    watch(grains, begin, end, seen);
    if (grains->kept_loads)
        memcpy(strip_row(grains->kept_loads, begin), grains->loads + begin, bytes);
    memset(grains->loads + begin, 0, bytes);
}

void sweep_press_and_move(Grains *grains, const Sweep *sweep) {
    const Columns *rows = &grains->population.store.rows;
    const Pairs *pairs = &grains->pairs;
    const real margin = (real)grains_lookahead(grains, sweep);
    surfaces_begin(grains);
    Queue queue = {0};
    Watch seen = {0};
    for (int64_t moved = 0, whole; moved < rows->count; moved = whole) {
        sift(grains, margin, &queue);
        press_queue(grains, &queue);
        const bool is_over = !queue.count && queue.sifted == pairs->count;
        whole = is_over ? rows->count
                        : (int64_t)(queue.count ? queue.first[0] : pairs->first[queue.sifted]) / LANES * LANES;
        finish_rows(grains, sweep, moved, whole, &seen);
    }
    memset(grains->loads + rows->count, 0, (size_t)rows->ghost_count * sizeof(Load));
    conclude(grains, &seen);
}

void sweep_move(Grains *grains, const Sweep *sweep) {
    const int64_t count = grains->population.store.rows.count;
    Watch seen = {0};
    for (int64_t begin = 0; begin < count; begin += SIEVE) {
        const int64_t end = begin + SIEVE < count ? begin + SIEVE : count;
        move(grains, sweep, grains->kept_loads->rows, begin, end);
        watch(grains, begin, end, &seen);
    }
    conclude(grains, &seen);
}
