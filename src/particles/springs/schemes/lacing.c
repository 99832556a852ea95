#include "particles/springs/schemes/lacing.h"

#include "particles/store/bins.h"

// A scattered lace costs about as much as this many of the others.
enum { SCATTERED_COST = 3, MOST_OFFSETS = 64 };

// The ends of springs are numbered as `places` is.
static int32_t node_at(const Net *net, int32_t end) {
    return net->strands[end / (2 * LANES)].ends[end / LANES % 2][end % LANES];
}

static int32_t partner_at(const Net *net, int32_t end) {
    return node_at(net, end ^ LANES);
}

typedef struct {
    Lacing *lacing;
    const Net *net;
    int32_t first_node;                // of the register
    const int32_t *first, *end;        // the ends of springs at its nodes
    int32_t lace_count, partner_count; // of those before it
} Builder;

static int32_t *more_partners(const Builder *builder, int32_t count) {
    Lacing *lacing = builder->lacing;
    lacing->partners = memory_reserve(lacing->partners, &lacing->partner_capacity,
                                      (size_t)builder->partner_count + (size_t)count, sizeof(int32_t));
    return lacing->partners + builder->partner_count;
}

// Springs that lead equally far share a lace, unless they join the same two nodes. Returns how many laces that takes;
// over MOST_OFFSETS if it has given up.
static int32_t lace_in_runs(const Builder *builder) {
    int32_t *starts = more_partners(builder, MOST_OFFSETS), count = 0;
    unsigned taken[MOST_OFFSETS] = {0};
    for (const int32_t *end = builder->first; end < builder->end; end++) {
        const int32_t lane = node_at(builder->net, *end) - builder->first_node,
                      start = partner_at(builder->net, *end) - lane;
        int32_t lace = 0;
        while (lace < count && (starts[lace] != start || taken[lace] >> lane & 1))
            lace++;
        if (lace == MOST_OFFSETS)
            return MOST_OFFSETS + 1;
        count += lace == count;
        starts[lace] = start;
        taken[lace] |= 1U << lane;
        builder->lacing->places[*end] = (builder->lace_count + lace) * LANES + lane;
    }
    return count;
}

static int32_t most_springs(const Builder *builder) {
    int32_t counts[LANES] = {0}, most = 0;
    for (const int32_t *end = builder->first; end < builder->end; end++)
        most += ++counts[node_at(builder->net, *end) - builder->first_node] > most;
    return most;
}

static void lace_scattered(const Builder *builder, int32_t count) {
    int32_t *partners = more_partners(builder, count * LANES), counts[LANES] = {0};
    memset(partners, 0, (size_t)count * LANES * sizeof *partners);
    for (const int32_t *end = builder->first; end < builder->end; end++) {
        const int32_t lane = node_at(builder->net, *end) - builder->first_node, place = counts[lane]++ * LANES + lane;
        partners[place] = partner_at(builder->net, *end);
        builder->lacing->places[*end] = builder->lace_count * LANES + place;
    }
}

static Bunch lace_register(Builder *builder) {
    const int32_t runs = lace_in_runs(builder), most = most_springs(builder);
    const bool is_scattered = runs > MOST_OFFSETS || runs > SCATTERED_COST * most;
    if (is_scattered)
        lace_scattered(builder, most);
    builder->partner_count += is_scattered ? most * LANES : runs;
    builder->lace_count += is_scattered ? most : runs;
    (void)team_count(((int64_t)builder->lace_count + MOST_OFFSETS) * LANES); // places are 32-bit
    return (Bunch){is_scattered ? most : runs, is_scattered};
}

// Returns the number of laces.
static int32_t lace_all(Lacing *lacing, const Net *net, int32_t node_count) {
    const int32_t end_count = team_count(net->count * 2 * LANES), registers = (int32_t)(lacing->room / LANES);
    int32_t *order = ALLOCATE(int32_t, (int64_t)end_count + registers + 3), *starts = order + end_count;
    int32_t *keys = lacing->places =
        memory_reserve(lacing->places, &lacing->place_capacity, (size_t)end_count, sizeof(int32_t));
    for (int32_t end = 0; end < end_count; end++) // idle lanes come last
        keys[end] = node_at(net, end) < node_count ? node_at(net, end) / LANES : registers;
    bins_sort(keys, end_count, starts, registers + 1, order);
    memset(lacing->places, -1, (size_t)end_count * sizeof(int32_t));
    Builder builder = {lacing, net};
    for (int32_t i = 0; i < registers; i++, builder.first_node += LANES) {
        builder.first = order + starts[i];
        builder.end = order + starts[i + 1];
        lacing->bunches[i] = lace_register(&builder);
    }
    free(order);
    return builder.lace_count;
}

static void *reserve_zeroed(void *array, size_t *capacity, int64_t count, size_t size) {
    return memset(registers_reserve(array, capacity, (size_t)count, size), 0, (size_t)count * size);
}

void lacing_arrange(Lacing *lacing, const Net *net, int32_t node_count) {
    if (lacing->weaving == net->weavings)
        return;
    lacing->weaving = net->weavings;
    lacing->room = wide_round_up(node_count + 1);
    lacing->bunches = reserve_zeroed(lacing->bunches, &lacing->bunch_capacity, lacing->room / LANES, sizeof(Bunch));
    lacing->axes =
        reserve_zeroed(lacing->axes, &lacing->axis_capacity, 3 * (lacing->room + LANES) + LANES, sizeof(real));
    lacing->laces =
        reserve_zeroed(lacing->laces, &lacing->lace_capacity, lace_all(lacing, net, node_count), sizeof(Lace));
}

void lacing_destroy(Lacing *lacing) {
    void *const owned[] = {lacing->bunches, lacing->laces, lacing->partners, lacing->places, lacing->axes};
    for (int i = 0; i < LENGTH(owned); i++)
        free(owned[i]);
}

void lacing_set(const Lacing *lacing, int64_t strand, const Wide resistance[4]) {
    float values[4][LANES];
    for (int part = 0; part < 4; part++)
        wide_store_floats(values[part], resistance[part]);
    const int32_t *places = lacing->places + strand * 2 * LANES;
    for (int lane = 0; lane < LANES && places[lane] >= 0; lane++)
        for (int end = 0; end < 2; end++) {
            const uint32_t place = (uint32_t)places[end * LANES + lane];
            Lace *lace = &lacing->laces[place / LANES];
            for (int axis = 0; axis < 3; axis++)
                lace->along[axis][place % LANES] = values[axis][lane];
            lace->across[place % LANES] = values[3][lane];
        }
}

void lacing_find_blocks(const Lacing *lacing, Symmetric blocks[]) {
    const Lace *lace = lacing->laces;
    for (int64_t first = 0; first < lacing->room; first += LANES) {
        Wide parts[8] = {0};
        for (const Lace *end = lace + lacing->bunches[first / LANES].count; lace < end; lace++)
            for (int axis = 0; axis < 3; axis++) {
                const Wide along = wide_load_floats(lace->along[axis]);
                parts[axis] += along * along + wide_load_floats(lace->across);
                parts[4 + axis] += along * wide_load_floats(lace->along[(axis + 1) % 3]);
            }
        wide_store_records(blocks + first, 8, parts);
    }
}

// Adds the resistance of a lace to the changes of its nodes and of their partners.
KERNEL void resist(const Lace *lace, const Wide own[3], const Wide others[3], Wide sum[3]) {
    Wide along[3], parting[3];
    for (int axis = 0; axis < 3; axis++) {
        along[axis] = wide_load_floats(lace->along[axis]);
        parting[axis] = own[axis] - others[axis];
    }
    const Wide stretch = wide_dot(along, parting), across = wide_load_floats(lace->across);
    for (int axis = 0; axis < 3; axis++)
        sum[axis] += stretch * along[axis] + across * parting[axis];
}

KERNEL void apply_blocks(const Symmetric blocks[LANES], const Wide vector[3], Wide product[3]) {
    Wide parts[8];
    wide_load_records(blocks, 8, parts);
    for (int axis = 0; axis < 3; axis++) {
        const int next = (axis + 1) % 3, previous = (axis + 2) % 3;
        product[axis] =
            parts[axis] * vector[axis] + parts[4 + axis] * vector[next] + parts[4 + previous] * vector[previous];
    }
}

static void part_by_axis(const Lacing *lacing, const Quad vector[], real *axes[3]) {
    for (int axis = 0; axis < 3; axis++)
        axes[axis] = lacing->axes + LANES + axis * (lacing->room + LANES);
    for (int64_t first = 0, room = lacing->room; first < room; first += LANES) {
        Wide parts[4];
        wide_load_quads(vector + first, parts);
        for (int axis = 0; axis < 3; axis++)
            wide_store(axes[axis] + first, parts[axis]);
    }
}

void lacing_multiply(const Lacing *lacing, const Symmetric blocks[], const Quad vector[], Quad product[]) {
    real *axes[3];
    part_by_axis(lacing, vector, axes);
    const Lace *lace = lacing->laces;
    const int32_t *partners = lacing->partners;
    for (int64_t first = 0; first < lacing->room; first += LANES) {
        const Bunch bunch = lacing->bunches[first / LANES];
        const Wide own[3] = {wide_load(axes[0] + first), wide_load(axes[1] + first), wide_load(axes[2] + first)};
        Wide others[4], sum[4] = {0};
        apply_blocks(blocks + first, own, sum);
        for (int i = 0; i < bunch.count && !bunch.is_scattered; i++, partners++) {
            for (int axis = 0; axis < 3; axis++)
                others[axis] = wide_load_unaligned(axes[axis] + *partners);
            resist(lace++, own, others, sum);
        }
        for (int i = 0; i < bunch.count && bunch.is_scattered; i++, partners += LANES) {
            gather_quads(vector, partners, others);
            resist(lace++, own, others, sum);
        }
        wide_store_quads(product + first, sum);
    }
}
