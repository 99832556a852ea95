// One pass over the grains finds their contacts and moves them. Pairs are listed under their earlier row, so once the
// pass is beyond a grain, its load is whole and nothing will look at it again. Each grain thus comes from memory once.
#include "particles/grains/immersion.h"

// How many pairs are sifted at a time.
enum { SIEVE = 256 };

static const Quad VECTOR_PART = {1, 1, 1, 0}, MINUS_VECTOR_PART = {-1, -1, -1, 1};

// Pairs that may touch, waiting for a whole batch.
typedef struct {
    int64_t sifted;
    int count;
    int32_t pairs[CONTACT_BATCH + SIEVE + FLOAT_LANES];
} Queue;

static void sift(const Grains *grains, real margin, Queue *queue) {
    const Quad *body = grains->body->rows;
    const int32_t *first = grains->pairs.first + queue->sifted, *second = grains->pairs.second + queue->sifted;
    const int64_t left = grains->pairs.count - queue->sifted;
    const int count = left < SIEVE ? (int)left : SIEVE, padded = (int)wide_round_up(count);
    _Alignas(SIMD_BYTES) Quad apart[SIEVE];
#pragma GCC unroll 4
    for (int i = 0; i < padded; i++)
        apart[i] = body[first[i]] + MINUS_VECTOR_PART * body[second[i]];
    int queued = queue->count;
    for (int i = 0; i < count; i += LANES) {
        Wide parts[4];
        wide_load_quads(apart + i, parts);
        const Wide reach = parts[3] / 2 + margin;
        const WideMask is_close = (wide_dot(parts, parts) < reach * reach) & wide_first(count - i);
        queued += wide_pack_lanes(queue->pairs + queued, (int32_t)queue->sifted + i, is_close);
    }
    queue->count = queued;
    queue->sifted += count;
}

// Where a batch's contacts come from.
typedef struct {
    int32_t first[CONTACT_BATCH], second[CONTACT_BATCH], springs[CONTACT_BATCH];
} Ends;

static void find_ends(Grains *grains, const int32_t pairs[], Ends *restrict ends) {
    const int32_t *first = grains->pairs.first, *second = grains->pairs.second;
    int32_t *of_pair = grains->springs.of_pair;
    Contacts *contacts = grains->between;
    const int count = contacts->count;
    for (int i = 0; i < count; i++) {
        const int32_t pair = pairs[i];
        if (of_pair[pair] < 0)
            of_pair[pair] = springs_of_pair(grains, first[pair], second[pair]);
        ends->first[i] = first[pair];
        ends->second[i] = second[pair];
        ends->springs[i] = of_pair[pair];
    }
    const Population *population = &grains->population;
    for (int i = 0; i < count && !grains->has_one_law; i++)
        contacts_set_law(contacts, i,
                         grains_laws_of(grains, ends->first[i]) +
                             (population_set(population, ends->second[i]) - population->sets));
}

KERNEL void gather(const Grains *grains, const Ends *ends, real lead, bool rolls, Contacts *restrict contacts) {
    const Quad *body = grains->body->rows, *velocity = grains->velocity->rows, *spin = grains->spin->rows;
    const Quad *sliding = grains->springs.sliding->rows, *rolling = rolls ? grains->springs.rolling->rows : NULL;
    const Quad ahead = lead * VECTOR_PART;
    for (int i = 0, count = contacts->count; i < count; i++) {
        const int32_t a = ends->first[i], b = ends->second[i];
        const Quad closing = velocity[a] + MINUS_VECTOR_PART * velocity[b];
        const real diameter_a = body[a][3], diameter_b = body[b][3];
        contacts->apart[i] = body[a] + MINUS_VECTOR_PART * body[b] + ahead * closing;
        contacts->closing[i] = closing;
        contacts->spinning[i] =
            __builtin_shufflevector(diameter_a * spin[a] + diameter_b * spin[b], diameter_a * body[b], 0, 1, 2, 7);
        contacts->sliding[i] = sliding[ends->springs[i]];
        if (rolls) {
            contacts->turning[i] = spin[a] - spin[b];
            contacts->rolling[i] = rolling[ends->springs[i]];
        }
    }
}

KERNEL void scatter(const Grains *grains, const Ends *ends, bool rolls, const Contacts *restrict contacts) {
    const Quad *body = grains->body->rows;
    Quad *sliding = grains->springs.sliding->rows, *rolling = rolls ? grains->springs.rolling->rows : NULL;
    Load *loads = grains->loads;
    for (int i = 0, count = contacts->count; i < count; i++) {
        const int32_t a = ends->first[i], b = ends->second[i];
        const Quad force = contacts->force[i], torque = contacts->torque[i];
        loads[a].force += force;
        loads[b].force -= force;
        loads[a].torque += rolls ? torque + 1 / body[a][3] * contacts->couple[i] : torque;
        loads[b].torque += rolls ? torque - 1 / body[b][3] * contacts->couple[i] : torque;
        sliding[ends->springs[i]] = contacts->sliding[i];
        if (rolls)
            rolling[ends->springs[i]] = contacts->rolling[i];
    }
}

KERNEL void press_batch(Grains *grains, const Sweep *sweep, const int32_t pairs[], int count, bool rolls) {
    Ends ends;
    grains->between->count = count;
    find_ends(grains, pairs, &ends);
    gather(grains, &ends, sweep->before, rolls, grains->between);
    contacts_resolve(grains->between);
    scatter(grains, &ends, rolls, grains->between);
}

// Leaves less than a batch in the queue, and nothing at the end of the list.
static void press_queue(Grains *grains, const Sweep *sweep, Queue *queue) {
    const int least = queue->sifted < grains->pairs.count ? CONTACT_BATCH : 1;
    int done = 0;
    for (int count; queue->count - done >= least; done += count) {
        count = queue->count - done < CONTACT_BATCH ? queue->count - done : CONTACT_BATCH;
        if (grains->springs.rolling)
            press_batch(grains, sweep, queue->pairs + done, count, true);
        else
            press_batch(grains, sweep, queue->pairs + done, count, false);
    }
    queue->count -= done;
    memmove(queue->pairs, queue->pairs + done, (size_t)queue->count * sizeof(int32_t));
}

static void move(const Grains *grains, const Sweep *sweep, const Load *loads, int64_t begin, int64_t end) {
    Quad *restrict body = grains->body->rows, *restrict velocity = grains->velocity->rows;
    Quad *restrict spin = grains->spin->rows;
    const Quad before = sweep->before * VECTOR_PART, after = sweep->after * VECTOR_PART;
    const Quad fall = sweep->kick * sweep->gravity;
    const real kick = sweep->kick;
    for (int64_t row = begin; row < end; row++) {
        const Quad earlier = velocity[row];
        if (earlier[3] == 0)
            continue;
        velocity[row] = earlier + kick * earlier[3] * loads[row].force + fall;
        spin[row] += kick * spin[row][3] * loads[row].torque;
        body[row] += before * earlier + after * velocity[row];
    }
    if (grains->immersion)
        immersion_leap(grains->immersion, sweep, loads, begin, end);
}

typedef struct {
    Wide shift_squared, speed_squared;
    Wide sum; // which, unlike the largest, keeps a NaN
} Watch;

static void watch(const Grains *grains, int64_t begin, int64_t end, Watch *seen) {
    const Quad *body = grains->body->rows, *anchor = grains->anchor->rows, *velocity = grains->velocity->rows;
    Watch watch = *seen;
    for (int64_t row = begin; row < end; row += LANES) {
        Wide here[4], there[4], speed[4];
        wide_load_quads(body + row, here);
        wide_load_quads(anchor + row, there);
        wide_load_quads(velocity + row, speed);
        const Wide shift[3] = {here[0] - there[0], here[1] - there[1], here[2] - there[2]};
        const WideMask is_own = wide_first(end - row);
        const Wide speed_squared = wide_keep(wide_dot(speed, speed), is_own);
        watch.shift_squared = wide_max(watch.shift_squared, wide_keep(wide_dot(shift, shift), is_own));
        watch.speed_squared = wide_max(watch.speed_squared, speed_squared);
        watch.sum += speed_squared;
    }
    *seen = watch;
}

static void conclude(Grains *grains, const Watch *seen) {
    grains->extremes.shift_squared = wide_largest(seen->shift_squared);
    grains->extremes.speed_squared = wide_largest(seen->speed_squared);
    const Quad *velocity = grains->velocity->rows;
    for (int64_t row = 0; !isfinite(wide_sum(seen->sum)) && row < grains->population.store.rows.count; row++)
        if (!isfinite(velocity[row][0] + velocity[row][1] + velocity[row][2]))
            population_fail(&grains->population, row, "has a velocity that is not finite");
}

static void finish_rows(Grains *grains, const Sweep *sweep, int64_t begin, int64_t end, Watch *seen) {
    const size_t bytes = (size_t)(end - begin) * sizeof(Load);
    move(grains, sweep, grains->loads, begin, end);
    watch(grains, begin, end, seen);
    if (grains->kept_loads)
        memcpy(strip_row(grains->kept_loads, begin), grains->loads + begin, bytes);
    memset(grains->loads + begin, 0, bytes);
}

void sweep_press_and_move(Grains *grains, const Sweep *sweep) {
    const Columns *rows = &grains->population.store.rows;
    const Pairs *pairs = &grains->pairs;
    // Contacts are found ahead of the positions, and begin up to half a step before that.
    const real margin = (real)((2 * sweep->before + sweep->dt) * sqrt(grains->extremes.speed_squared));
    Queue queue = {0};
    Watch seen = {0};
    for (int64_t moved = 0, whole; moved < rows->count; moved = whole) {
        sift(grains, margin, &queue);
        press_queue(grains, sweep, &queue);
        const int64_t next = queue.count ? queue.pairs[0] : queue.sifted;
        whole = next < pairs->count ? pairs->first[next] / LANES * LANES : rows->count;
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
