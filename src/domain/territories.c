// Balancing is recursive bisection (Berger and Bokhari 1987), with all the cuts of one level found together.
#include "domain/territories.h"

#include "core/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { BINS = 128, REFINEMENTS = 3 };

// Particles are often placed on a lattice. A plane that leans by this much can part those of one layer.
static const double LEANS[] = {1, 1e-3, 3.1e-5};

// Returns the branch of the ranks from `first` up to `end`. `layout` may be NULL.
static int grow(Territories *territories, const Layout *layout, int first, int end) {
    if (end - first == 1)
        return ~first;
    int middle = (first + end) / 2;
    Cut cut = {{1}, INFINITY};
    if (layout && end > layout_ranks(layout)) {
        middle = first < layout_ranks(layout) ? layout_ranks(layout) : middle;
    } else if (layout) {
        const int row = (int)layout->parts[0], plane = row * (int)layout->parts[1];
        const int axis = end - first > plane ? 2 : end - first > row ? 1 : 0, unit = (int[]){1, row, plane}[axis];
        middle = first + (end - first) / unit / 2 * unit;
        const int64_t face = layout_cut(layout, axis, middle / unit % layout->parts[axis]);
        cut = (Cut){.offset = lattice_face(&layout->lattice, axis, face) - layout->lattice.origin[axis]};
        cut.normal[axis] = 1;
    }
    territories->cuts[middle - 1] = cut;
    territories->branches[middle - 1][0] = grow(territories, layout, first, middle);
    territories->branches[middle - 1][1] = grow(territories, layout, middle, end);
    return middle - 1;
}

Territories territories_create(const Layout *layout, int ranks) {
    Territories territories = {ranks, .cuts = ALLOCATE(Cut, ranks),
                               .branches = memory_allocate((size_t)ranks, sizeof(int[2]))};
    territories.root = grow(&territories, layout, 0, ranks);
    return territories;
}

void territories_destroy(Territories *territories) {
    free(territories->cuts);
    free(territories->branches);
}

static double height_above(const Cut *cut, const double point[3]) {
    return cut->normal[0] * point[0] + cut->normal[1] * point[1] + cut->normal[2] * point[2] - cut->offset;
}

int territories_owner(const Territories *territories, const double point[3]) {
    int branch = territories->root;
    while (branch >= 0)
        branch = territories->branches[branch][height_above(&territories->cuts[branch], point) >= 0];
    return ~branch;
}

static int list_near(const Territories *territories, int branch, const double point[3], double reach, int ranks[]) {
    if (branch < 0) {
        *ranks = ~branch;
        return 1;
    }
    const double height = height_above(&territories->cuts[branch], point);
    const int *sides = territories->branches[branch];
    const int below = height <= reach ? list_near(territories, sides[0], point, reach, ranks) : 0;
    return below + (height >= -reach ? list_near(territories, sides[1], point, reach, ranks + below) : 0);
}

// A normal is a little longer than 1.
static double along_normal(double distance) {
    return distance * (1 + LEANS[1]);
}

int territories_near(const Territories *territories, const double point[3], double reach, int ranks[]) {
    return list_near(territories, territories->root, point, along_normal(reach), ranks);
}

void territories_clip(const Territories *territories, int rank, double margin, double low[3], double high[3]) {
    for (int branch = territories->root; branch >= 0; branch = territories->branches[branch][rank > branch]) {
        const Cut *cut = &territories->cuts[branch];
        const int axis = cut->normal[0] == 1 ? 0 : cut->normal[1] == 1 ? 1 : 2;
        if (rank > branch)
            low[axis] = fmax(low[axis], low[axis] - height_above(cut, low) + along_normal(margin));
        else
            high[axis] = fmin(high[axis], high[axis] - height_above(cut, high) - along_normal(margin));
    }
}

// The search for one cut.
typedef struct {
    int branch, first, end; // and its ranks
    double wanted;          // how many places belong below it
    double width;           // it lies within this distance above its offset
} Split;

typedef struct {
    Territories *territories;
    Team *team;
    const Column *places;
    int64_t count;
    int32_t *split_of; // for each place; -1 once it has a rank
    Split *splits;
    int split_count;
} Level;

static void get_place(const Level *level, int64_t row, double point[3]) {
    for (int axis = 0; axis < 3; axis++)
        point[axis] = column_get(level->places, axis, row);
}

typedef struct {
    double count, sums[3], squares[3];
} Spread;

// Across the widest spread. By Cantelli's inequality, the middle third lies within 1.5 deviations of the mean.
static void aim(Cut *cut, Split *split, const Spread *spread, int dim) {
    double mean[3], deviation[3];
    int widest = 0;
    for (int axis = 0; axis < 3; axis++) {
        mean[axis] = spread->sums[axis] / fmax(spread->count, 1);
        deviation[axis] = sqrt(fmax(spread->squares[axis] / fmax(spread->count, 1) - mean[axis] * mean[axis], 0));
        widest = axis < dim && deviation[axis] >= 0.99 * deviation[widest] ? axis : widest;
    }
    *cut = (Cut){0};
    for (int i = 0; i < LENGTH(LEANS) && i < dim; i++)
        cut->normal[(widest + i) % dim] = LEANS[i];
    split->width = 3 * deviation[widest];
    split->wanted = round(spread->count * (split->branch + 1 - split->first) / (split->end - split->first));
    cut->offset = height_above(cut, mean) - split->width / 2;
}

static void aim_all(const Level *level) {
    Spread *spreads = ALLOCATE(Spread, level->split_count);
    for (int64_t row = 0; row < level->count; row++) {
        if (level->split_of[row] < 0)
            continue;
        double point[3];
        get_place(level, row, point);
        Spread *spread = &spreads[level->split_of[row]];
        spread->count++;
        for (int axis = 0; axis < 3; axis++) {
            spread->sums[axis] += point[axis];
            spread->squares[axis] += point[axis] * point[axis];
        }
    }
    team_sum(level->team, (double *)spreads, level->split_count * (int)(sizeof(Spread) / sizeof(double)));
    for (int i = 0; i < level->split_count; i++)
        aim(&level->territories->cuts[level->splits[i].branch], &level->splits[i], &spreads[i],
            level->places->components);
    free(spreads);
}

// Narrows each search to one bin of a histogram, whose first entry counts what lies below it.
static void refine_all(const Level *level) {
    double(*histograms)[1 + BINS] = memory_allocate((size_t)level->split_count, sizeof *histograms);
    for (int64_t row = 0; row < level->count; row++) {
        if (level->split_of[row] < 0)
            continue;
        double point[3];
        get_place(level, row, point);
        const Split *split = &level->splits[level->split_of[row]];
        const double height = height_above(&level->territories->cuts[split->branch], point);
        if (height < split->width)
            histograms[level->split_of[row]][height < 0 ? 0 : 1 + (int)fmin(BINS * height / split->width, BINS - 1)]++;
    }
    team_sum(level->team, histograms[0], level->split_count * (1 + BINS));
    for (int i = 0; i < level->split_count; i++) {
        Split *split = &level->splits[i];
        int bin = 0;
        for (double below = histograms[i][0]; bin < BINS - 1 && below + histograms[i][1 + bin] <= split->wanted;)
            below += histograms[i][++bin];
        split->width /= BINS;
        level->territories->cuts[split->branch].offset += bin * split->width;
    }
    free(histograms);
}

static void descend(Level *level) {
    const Territories *territories = level->territories;
    Split *next = ALLOCATE(Split, 2 * level->split_count);
    int(*children)[2] = memory_allocate((size_t)level->split_count, sizeof *children);
    int next_count = 0;
    for (int i = 0; i < level->split_count; i++)
        for (int side = 0; side < 2; side++) {
            const Split *split = &level->splits[i];
            const int branch = territories->branches[split->branch][side], middle = split->branch + 1;
            children[i][side] = branch < 0 ? -1 : next_count;
            if (branch >= 0)
                next[next_count++] = (Split){branch, side ? middle : split->first, side ? split->end : middle};
        }
    for (int64_t row = 0; row < level->count && next_count; row++) {
        const int i = level->split_of[row];
        double point[3];
        get_place(level, row, point);
        if (i >= 0)
            level->split_of[row] = children[i][height_above(&territories->cuts[level->splits[i].branch], point) >= 0];
    }
    free(children);
    free(level->splits);
    level->splits = next;
    level->split_count = next_count;
}

void territories_balance(Territories *territories, Team *team, const Column *places, int64_t count) {
    Level level = {territories, team, places, count, ALLOCATE(int32_t, count), ALLOCATE(Split, 1), team->size > 1};
    level.splits[0] = (Split){territories->root, 0, territories->ranks};
    for (; level.split_count; descend(&level)) {
        aim_all(&level);
        for (int i = 0; i < REFINEMENTS; i++)
            refine_all(&level);
    }
    free(level.split_of);
    free(level.splits);
}
