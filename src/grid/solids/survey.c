// Whether the grid can hold the obstacles. A wall keeps the fluid out only if it closes an unbroken layer of faces, and
// for that it must be as thick as a cell is across it.
#include "grid/solids/solids.h"

#include "core/memory.h"
#include "core/random.h"

#include <math.h>
#include <stdlib.h>

enum { SAMPLES_PER_OBSTACLE = 512 };

// Shares of an obstacle's surface that are too thin. Sharp edges account for a little.
static const double REFUSED_SHARE = 0.5, REPORTED_SHARE = 0.1;

typedef struct {
    Box box;
    Nearest wall; // from its centre
    double centre[3], sides[3];
} Probe;

typedef struct {
    Probe *items;
    size_t count, capacity;
} Probes;

typedef struct {
    int64_t near, on_surface, thin;
    double thin_point[3], cell_width;
} Tally;

typedef struct {
    const Lattice *lattice;
    Obstacles *obstacles;
    Tally *tallies;
} Survey;

static void add_if_near(const Survey *survey, Probes *probes, Box box) {
    Probe probe = {box};
    double diagonal = 0;
    for (int axis = 0; axis < survey->lattice->dim; axis++) {
        const double low = lattice_face(survey->lattice, axis, box.low[axis]);
        probe.sides[axis] = lattice_face(survey->lattice, axis, box.high[axis]) - low;
        probe.centre[axis] = low + probe.sides[axis] / 2;
        diagonal = hypot(diagonal, probe.sides[axis]);
    }
    probe.wall = obstacles_nearest(survey->obstacles, probe.centre);
    if (fabs(probe.wall.distance) > 0.75 * diagonal)
        return;
    probes->items = memory_reserve(probes->items, &probes->capacity, probes->count + 1, sizeof probe);
    probes->items[probes->count++] = probe;
    survey->tallies[probe.wall.obstacle].near++;
}

static void judge(const Survey *survey, const Probe *probe) {
    const Nearest *wall = &probe->wall;
    double across = 0, behind[3];
    for (int axis = 0; axis < 3; axis++)
        across += fabs(wall->normal[axis]) * probe->sides[axis];
    if (fabs(wall->distance) > 0.51 * across)
        return;
    for (int axis = 0; axis < 3; axis++)
        behind[axis] = probe->centre[axis] - (wall->distance + 0.99 * across) * wall->normal[axis];
    Tally *tally = &survey->tallies[wall->obstacle];
    tally->on_surface++;
    if (obstacles_nearest(survey->obstacles, behind).distance <= 0)
        return;
    tally->thin++;
    tally->cell_width = across;
    for (int axis = 0; axis < 3; axis++)
        tally->thin_point[axis] = probe->centre[axis] - wall->distance * wall->normal[axis];
}

// Halves a fair sample of each obstacle's boxes, and judges those that are single cells.
static Probes refine(const Survey *survey, Probes probes, int obstacle_count) {
    double *kept_share = ALLOCATE(double, obstacle_count);
    for (int i = 0; i < obstacle_count; i++) {
        kept_share[i] = SAMPLES_PER_OBSTACLE / fmax((double)survey->tallies[i].near, 1);
        survey->tallies[i].near = 0;
    }
    Probes halves = {0};
    for (size_t i = 0; i < probes.count; i++) {
        const Probe *probe = &probes.items[i];
        int halved = -1;
        for (int axis = 0; axis < 3; axis++)
            if (box_extent(probe->box, axis) > 1 && (halved < 0 || probe->sides[axis] > probe->sides[halved]))
                halved = axis;
        if (halved < 0) {
            judge(survey, probe);
        } else if (random_uniform(probes.count, i) < kept_share[probe->wall.obstacle]) {
            Box first = probe->box, second = probe->box;
            first.high[halved] = second.low[halved] = first.low[halved] + box_extent(first, halved) / 2;
            add_if_near(survey, &halves, first);
            add_if_near(survey, &halves, second);
        }
    }
    free(kept_share);
    free(probes.items);
    return halves;
}

static bool report(FluidCase source, int obstacle, const Tally *tally, int dim, Text *warning, Error *error) {
    const Text key = text_format("obstacles.%s.shape", source.scene->obstacles.names[obstacle]);
    const double share = (double)tally->thin / fmax((double)tally->on_surface, 1);
    const Text finding =
        text_format("about %.0f%% of it is too thin for the grid and would let the fluid through, as at %s, "
                    "where a cell is %.3g across. Thicken it, or use more cells",
                    100 * share, text_point(tally->thin_point, dim).text, tally->cell_width);
    if (share > REFUSED_SHARE)
        return error_at_key(error, key.text, "%s", finding.text);
    if (share > REPORTED_SHARE && !warning->text[0])
        *warning = text_format("%s: %s", key.text, finding.text);
    if (!tally->on_surface && !fluid_obstacle(source, obstacle)->motion && !warning->text[0])
        *warning = text_format("%s: the fluid does not meet its surface; check its place and its units", key.text);
    return true;
}

bool solids_survey(FluidCase source, const Lattice *lattice, Text *warning, Error *error) {
    const int count = source.scene->obstacles.count;
    if (count == 0)
        return true;
    const Survey survey = {lattice, obstacles_create(source.scene), ALLOCATE(Tally, count)};
    Probes probes = {0};
    add_if_near(&survey, &probes, lattice_box(lattice));
    while (probes.count)
        probes = refine(&survey, probes, count);
    for (int i = 0; i < count && report(source, i, &survey.tallies[i], lattice->dim, warning, error); i++)
        continue;
    free(probes.items);
    free(survey.tallies);
    obstacles_destroy(survey.obstacles);
    return error->status == STATUS_OK;
}
