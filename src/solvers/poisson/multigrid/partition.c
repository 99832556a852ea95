// Which cells merge. A point smoother damps an error only along the axes on which cells are narrowest, so neighbours
// merge only if the pair would be no wider than a target that doubles from level to level. That one rule gives full
// coarsening on cubes, semi-coarsening on flat cells, and on a stretched axis merges the fine end first.
//
// Pairs never straddle a cut, so restriction and prolongation need no messages.
#include "solvers/poisson/multigrid/level.h"

#include "core/memory.h"
#include "core/simd.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// A pair may be this much wider than the target, which leaves couplings within a factor of about two.
static const double WIDTH_TOLERANCE = 1.45;

// Below these, a box's messages take longer than its arithmetic, and an odd cell out weighs too much.
enum { FEWEST_CELLS_PER_RANK = 1024, THINNEST_BOX = 4 };

static Partition partition_create(int64_t count, int64_t parts) {
    return (Partition){count, parts, ALLOCATE(double, count), ALLOCATE(int64_t, parts + 1)};
}

Partition partition_of_layout(const Layout *layout, int axis) {
    Partition partition = partition_create(layout->lattice.cells[axis], layout->parts[axis]);
    for (int64_t i = 0; i < partition.count; i++)
        partition.widths[i] = axis < layout->lattice.dim ? lattice_width(&layout->lattice, axis, i) : 1;
    for (int64_t part = 0; part <= partition.parts; part++)
        partition.cuts[part] = layout_cut(layout, axis, part);
    return partition;
}

Partition partition_copy(const Partition *partition) {
    const Partition copy = partition_create(partition->count, partition->parts);
    memcpy(copy.widths, partition->widths, (size_t)copy.count * sizeof(double));
    memcpy(copy.cuts, partition->cuts, (size_t)(copy.parts + 1) * sizeof(int64_t));
    return copy;
}

void partition_destroy(Partition *partition) {
    free(partition->widths);
    free(partition->cuts);
}

// Pairs up cells [first, end). If they are odd in number, the widest that can stay single does, which keeps widths
// even.
static void pair_up(const Partition *fine, int64_t first, int64_t end, Partition *coarse) {
    int64_t single = (end - first) % 2 ? first : -1;
    for (int64_t i = first; i < end && single >= 0; i += 2)
        single = fine->widths[i] > fine->widths[single] ? i : single;
    for (int64_t i = first; i < end; i += i == single ? 1 : 2)
        coarse->widths[coarse->count++] = fine->widths[i] + (i == single ? 0 : fine->widths[i + 1]);
}

static Partition coarsen(const Partition *fine, double widest) {
    Partition coarse = partition_create(fine->count, fine->parts);
    coarse.count = 0;
    for (int64_t part = 0; part < fine->parts; part++) {
        int64_t first = fine->cuts[part];
        for (int64_t next = first + 1; next <= fine->cuts[part + 1]; next++)
            if (next == fine->cuts[part + 1] || fine->widths[next - 1] + fine->widths[next] > widest) {
                pair_up(fine, first, next, &coarse);
                first = next;
            }
        coarse.cuts[part + 1] = coarse.count;
    }
    return coarse;
}

void partitions_coarsen(const Partition fine[3], Partition coarse[3], double *target) {
    double narrowest_pair = INFINITY, narrowest_mean = INFINITY;
    for (const Partition *axis = fine; axis < fine + 3; axis++) {
        double length = axis->widths[0];
        for (int64_t i = 1; i < axis->count; i++) {
            narrowest_pair = fmin(narrowest_pair, axis->widths[i - 1] + axis->widths[i]);
            length += axis->widths[i];
        }
        narrowest_mean = axis->count > 1 ? fmin(narrowest_mean, length / (double)axis->count) : narrowest_mean;
    }
    *target = fmax(narrowest_pair, 2 * fmin(*target, narrowest_mean));
    for (int axis = 0; axis < 3; axis++)
        coarse[axis] = coarsen(&fine[axis], WIDTH_TOLERANCE * *target);
}

static int64_t thinnest_part(const Partition *partition) {
    int64_t thinnest = partition->count;
    for (int64_t part = 0; part < partition->parts; part++)
        if (partition->cuts[part + 1] - partition->cuts[part] < thinnest)
            thinnest = partition->cuts[part + 1] - partition->cuts[part];
    return thinnest;
}

// The cut axis whose boxes are thinnest, if boxes are too thin or too small; otherwise NULL.
static Partition *axis_to_gather(Partition axes[3]) {
    Partition *chosen = NULL;
    double cells_per_rank = 1;
    for (Partition *axis = axes; axis < axes + 3; axis++) {
        cells_per_rank *= (double)axis->count / (double)axis->parts;
        if (axis->parts > 1 && (!chosen || thinnest_part(axis) < thinnest_part(chosen)))
            chosen = axis;
    }
    return chosen && (cells_per_rank < FEWEST_CELLS_PER_RANK || thinnest_part(chosen) < THINNEST_BOX) ? chosen : NULL;
}

bool partitions_gather(Partition axes[3]) {
    bool gathered = false;
    for (Partition *axis; (axis = axis_to_gather(axes)); gathered = true) {
        axis->parts /= 2;
        for (int64_t part = 1; part <= axis->parts; part++)
            axis->cuts[part] = part < axis->parts ? axis->cuts[2 * part] : axis->count;
    }
    return gathered;
}

// The distance between the centres on either side of a face; zero where there is no other cell.
static double distance_across(const Partition *partition, int64_t face, bool periodic) {
    const int64_t count = partition->count;
    if (count == 1 || (!periodic && face % count == 0))
        return 0;
    return (partition->widths[(face + count - 1) % count] + partition->widths[face % count]) / 2;
}

static void list_offsets(Merging *merging, int64_t fine_count, int64_t coarse_count) {
    merging->coarse_count = coarse_count;
    merging->parent_offset = ALLOCATE(int32_t, floats_round_up(fine_count));
    for (int64_t i = 0; i < fine_count; i++)
        merging->parent_offset[i] = (int32_t)(merging->parent[i] - merging->parent[i - i % FLOAT_LANES]);
    int32_t *first = merging->child_offsets[0] = ALLOCATE(int32_t, floats_round_up(coarse_count));
    int32_t *last = merging->child_offsets[1] = ALLOCATE(int32_t, floats_round_up(coarse_count));
    for (int64_t i = 0; i < floats_round_up(coarse_count); i++) {
        const int64_t start = merging->first_child[i - i % FLOAT_LANES];
        first[i] = i < coarse_count ? (int32_t)(merging->first_child[i] - start) : 1;
        last[i] = i < coarse_count ? (int32_t)(merging->first_child[i + 1] - 1 - start) : 0;
    }
}

Merging merging_create(const Partition *fine, const Partition *coarse, int64_t first, int64_t end, bool periodic) {
    const int64_t length = end - first;
    Merging merging = {ALLOCATE(int64_t, length), ALLOCATE(int64_t, length + 1), ALLOCATE(float, length + 1),
                       ALLOCATE(float, floats_round_up(length))};
    int64_t part = 0, count = 0;
    while (fine->cuts[part] < first)
        part++;
    const int64_t coarse_first = coarse->cuts[part];
    for (int64_t i = 0; i < length; count++) {
        const double *widths = &fine->widths[first + i], whole = coarse->widths[coarse_first + count];
        merging.parent[i] = count;
        if (widths[0] < whole) {
            merging.sibling_share[i] = (float)(widths[1] / whole);
            merging.sibling_share[++i] = (float)(-widths[0] / whole);
            merging.parent[i] = count;
        }
        merging.first_child[count + 1] = ++i;
    }
    for (int64_t face = 0; face <= count; face++) {
        const double wide = distance_across(coarse, coarse_first + face, periodic);
        merging.link_share[face] =
            wide > 0 ? (float)(distance_across(fine, first + merging.first_child[face], periodic) / wide) : 0;
    }
    list_offsets(&merging, length, count);
    return merging;
}

void merging_destroy(Merging *merging) {
    free(merging->parent);
    free(merging->first_child);
    free(merging->link_share);
    free(merging->sibling_share);
    free(merging->parent_offset);
    free(merging->child_offsets[0]);
    free(merging->child_offsets[1]);
}
