// The springs of the net in registers: their order, their spans, and bounds on their rates.
#include "particles/springs/net.h"

#include "particles/store/bins.h"

enum { MOST_FAMILIES = 8 };

static Ends arrangement_of(const Strand *strand) {
    bool is_in_two = true, is_in_one = true;
    for (int lane = 0; lane < LANES; lane++)
        for (int end = 0; end < 2; end++) {
            is_in_two &= strand->ends[end][lane] == strand->ends[end][0] + lane;
            is_in_one &= strand->ends[end][lane] == strand->ends[0][0] + 2 * lane + end;
        }
    return is_in_two ? ENDS_IN_TWO_RUNS : is_in_one ? ENDS_IN_ONE_RUN : ENDS_SCATTERED;
}

static void fill_strand(const Cloth *cloth, Strand *strand, const Colour *colour, const int32_t owners[]) {
    const int32_t zero = (int32_t)(cloth->population.store.rows.count + cloth->population.store.rows.ghost_count);
    for (int lane = 0; lane < LANES; lane++) {
        const int32_t link = colour->items[lane];
        const Spring *spring = link < 0 ? &(Spring){.length = 1} : cloth_spring(cloth, link);
        strand->ends[0][lane] = link < 0 ? zero : owners[link];
        strand->ends[1][lane] = link < 0 ? zero : cloth->net->rows[link][0];
        strand->length[lane] = spring->length;
        strand->stiffness[lane] = spring->stiffness;
        strand->damping[lane] = spring->damping;
    }
    strand->arrangement = arrangement_of(strand);
}

static bool pulls(const Cloth *cloth, int64_t link) {
    const Spring *spring = cloth_spring(cloth, link);
    return cloth->net->rows[link][0] != NO_NODE && (spring->stiffness > 0 || spring->damping > 0);
}

// A family is the springs that lead so many ids further, as those along one direction of a sheet do. Those of an
// irregular mesh all end up in the last.
typedef struct {
    int64_t strides[MOST_FAMILIES];
    int count;
} Families;

// Each family has two rounds, and the springs of a line take turns between them.
static int32_t round_of(Families *families, int64_t id, int64_t partner) {
    const int64_t stride = llabs(partner - id);
    int family = 0;
    while (family < families->count && families->strides[family] != stride)
        family++;
    if (family == MOST_FAMILIES)
        return 2 * MOST_FAMILIES;
    families->strides[family] = stride;
    families->count += family == families->count;
    return 2 * family + (int32_t)(id / stride % 2);
}

// Coloured in such rounds, a regular net has the fewest colours, and a sweep leaves little more than half the strain.
void net_make_strands(const Cloth *cloth) {
    const Columns *rows = &cloth->population.store.rows;
    const int64_t count = rows->links.table->count;
    Net *net = cloth->net;
    int32_t *owners = ALLOCATE(int32_t, 3 * count), *rounds = owners + count, *order = rounds + count;
    Families families = {0};
    for (int32_t row = 0; row < rows->count; row++)
        for (Portion links = cloth_links(cloth, row); links.first < links.end; links.first++) {
            owners[links.first] = row;
            if (pulls(cloth, links.first))
                rounds[links.first] = round_of(&families, column_integers(cloth->population.store.id)[row],
                                               cloth_spring(cloth, links.first)->partner);
        }
    bins_sort(rounds, count, (int32_t[2 * MOST_FAMILIES + 3]){0}, 2 * MOST_FAMILIES + 1, order);
    colouring_begin(&net->colouring, (int32_t)(rows->count + rows->ghost_count), -1);
    for (const int32_t *link = order; link < order + count; link++)
        if (pulls(cloth, *link))
            colouring_add(&net->colouring, *link, owners[*link], net->rows[*link][0]);
    colouring_close(&net->colouring);
    net->weavings++;
    net->count = net->colouring.count;
    net->strands = registers_reserve(net->strands, &net->capacity, (size_t)net->count, sizeof(Strand));
    for (int64_t i = 0; i < net->count; i++)
        fill_strand(cloth, &net->strands[i], &net->colouring.batches[i], owners);
    free(owners);
}

// By Gershgorin's circles, for springs that lie in any direction.
void net_bound_rates(Cloth *cloth) {
    const Columns *rows = &cloth->population.store.rows;
    Net *net = cloth->net;
    real(*sums)[2] =
        store_lend_scratch(&cloth->population.store, (size_t)(rows->count + rows->ghost_count) * sizeof *sums);
    double most[4] = {0, 0, -INFINITY, -INFINITY};
    for (int64_t row = 0; row < rows->count; row++)
        for (Portion links = cloth_links(cloth, row); links.first < links.end; links.first++) {
            if (!pulls(cloth, links.first))
                continue;
            const Spring *spring = cloth_spring(cloth, links.first);
            const int64_t ends[] = {row, net->rows[links.first][0]};
            const bool both_move = (*cloth_velocity(cloth, ends[0]))[3] > 0 && (*cloth_velocity(cloth, ends[1]))[3] > 0;
            for (int end = 0; end < 2; end++) {
                sums[ends[end]][0] += (real)(1 + both_move) * spring->stiffness;
                sums[ends[end]][1] += (real)(1 + both_move) * spring->damping;
            }
            most[2] = larger(most[2], -spring->damping / spring->stiffness);
        }
    sharing_add_up(cloth->sharing, *sums, 2);
    for (int64_t row = 0; row < rows->count; row++) {
        for (int i = 0; i < 2; i++)
            most[i] = larger(most[i], sums[row][i] * (*cloth_velocity(cloth, row))[3]);
        most[3] = larger(most[3], -(*cloth_position(cloth, row))[3]);
    }
    team_max(cloth->population.team, most, LENGTH(most));
    net->frequency = sqrt(most[0]);
    net->damping = most[1];
    net->is_damped = most[1] > 0;
    net->relaxation = -most[2];
    net->spacing = -most[3];
}

// A spring joins the nearest images of its ends.
void net_measure_spans(const Cloth *cloth) {
    const double *periods = cloth->population.store.rows.period;
    *cloth_position(cloth, cloth->population.store.rows.count + cloth->population.store.rows.ghost_count) = (Quad){0};
    for (Strand *strand = cloth->net->strands; strand < cloth->net->strands + cloth->net->count; strand++) {
        strand_difference(strand, cloth->position->rows, strand->span, 3);
        for (int axis = 0; axis < 3; axis++)
            for (int lane = 0; lane < LANES && periods[axis] > 0; lane++)
                strand->span[axis][lane] -= (real)(periods[axis] * round(strand->span[axis][lane] / periods[axis]));
    }
}
