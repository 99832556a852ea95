// A particle counts towards the cell that holds its centre. With V the volume of a place, and sums over its particles,
//
//     concentration = <sum of 1> / V,        velocity = <sum of v> / <sum of 1>,
//
// where <> is the mean over time. So the mean velocity is that of all the particles that were ever seen there.
#include "sim/output/clouds.h"

#include "core/memory.h"
#include "domain/post.h"
#include "io/archive/selection.h"
#include "particles/population.h"

#include <stdlib.h>
#include <string.h>

// What a particle adds to its place.
enum { NUMBER, FLUX, VOLUME = FLUX + 3, QUANTITY_COUNT };

typedef struct Cloud {
    const Model *model;
    int set;
    const Column *position, *velocity, *diameter;
    double *means[QUANTITY_COUNT]; // per volume; NULL for what the set lacks
} Cloud;

int clouds_tally_count(Models models) {
    int count = 0;
    for (int i = 0; i < models.count; i++)
        count += QUANTITY_COUNT * models.items[i].state->particles.set_count;
    return count;
}

static void plan_cloud(Moments *moments, const Model *model, int set) {
    const Columns *table = model->state->particles.table;
    const char *name = model->state->particles.sets[set].name;
    Cloud *cloud = &moments->clouds[moments->cloud_count++];
    *cloud = (Cloud){model, set, columns_find(table, "position"), columns_find(table, "velocity"),
                     columns_find(table, "diameter")};

    Statistic *concentration = moments_add_statistic(moments, text_format("%s.concentration", name), 1);
    concentration->values[0] = cloud->means[NUMBER] = moments_add_tally(moments, concentration->name);
    Statistic *velocity = moments_add_statistic(moments, text_format("%s.velocity", name), 3);
    velocity->divisor = cloud->means[NUMBER];
    for (int axis = 0; axis < moments->block->dim; axis++)
        velocity->values[axis] = cloud->means[FLUX + axis] =
            moments_add_tally(moments, text_format("%s.flux_%c", name, "xyz"[axis]));
    if (cloud->diameter) {
        Statistic *fraction = moments_add_statistic(moments, text_format("%s.volume_fraction", name), 1);
        fraction->values[0] = cloud->means[VOLUME] = moments_add_tally(moments, fraction->name);
    }
}

void clouds_plan(Moments *moments) {
    moments->clouds = ALLOCATE(Cloud, clouds_tally_count(moments->models) / QUANTITY_COUNT);
    for (const Model *model = moments->models.items; model < moments->models.items + moments->models.count; model++)
        for (int set = 0; set < model->state->particles.set_count; set++)
            if (columns_find(model->state->particles.table, "velocity"))
                plan_cloud(moments, model, set);
}

void clouds_destroy(Moments *moments) {
    free(moments->clouds);
}

// One particle, on its way to a rank whose part holds its place.
typedef struct {
    int64_t place[3];
    double amounts[QUANTITY_COUNT];
} Sighting;

static Sighting sight(const Moments *moments, const Cloud *cloud, int64_t row) {
    const Lattice *lattice = &moments->block->layout.lattice;
    Sighting sighting = {.amounts[NUMBER] = 1};
    for (int axis = 0; axis < lattice->dim; axis++) {
        if (!moments_is_over(moments, axis))
            sighting.place[axis] = lattice_find_cell(
                lattice, axis, columns_show(cloud->model->state->particles.table, cloud->position, axis, row));
        sighting.amounts[FLUX + axis] = column_get(cloud->velocity, axis, row);
    }
    if (cloud->diameter)
        sighting.amounts[VOLUME] = particle_volume(lattice->dim, column_get(cloud->diameter, 0, row));
    return sighting;
}

static void add_sighting(const Moments *moments, const Sighting *sighting, double sums[][QUANTITY_COUNT]) {
    double *place = sums[moments_index(moments, sighting->place[0], sighting->place[1], sighting->place[2])];
    for (int quantity = 0; quantity < QUANTITY_COUNT; quantity++)
        place[quantity] += sighting->amounts[quantity];
}

// Of the ranks that share a place, the one that lies level with this one, so that none gets more than its share.
static int rank_for(const Moments *moments, const int64_t place[3]) {
    int64_t cell[3];
    for (int axis = 0; axis < 3; axis++)
        cell[axis] = moments_is_over(moments, axis) ? moments->block->box.low[axis] : place[axis];
    return layout_owner(&moments->block->layout, cell);
}

static void sum_up(Moments *moments, const Cloud *cloud, double sums[][QUANTITY_COUNT]) {
    Post post = {moments->team};
    for (int64_t row = 0; row < cloud->model->state->particles.table->count; row++) {
        if (!selection_is_present(cloud->model, cloud->set, row))
            continue;
        const Sighting sighting = sight(moments, cloud, row);
        if (box_contains(moments->part, sighting.place))
            add_sighting(moments, &sighting, sums);
        else
            memcpy(post_write(&post, rank_for(moments, sighting.place), sizeof sighting), &sighting, sizeof sighting);
    }
    post_deliver(&post);
    for (const Parcel *parcel = post.in.items; parcel < post.in.items + post.in.count; parcel++)
        for (size_t offset = 0; offset < parcel->length; offset += sizeof(Sighting))
            add_sighting(moments, (const Sighting *)(parcel->bytes + offset), sums);
    post_destroy(&post);
    if (moments->sharers.size > 1)
        team_sum(&moments->sharers, sums[0], team_count(QUANTITY_COUNT * box_volume(moments->part)));
}

static double place_width(const Moments *moments, int axis, int64_t index) {
    const Lattice *lattice = &moments->block->layout.lattice;
    return axis >= lattice->dim             ? 1
           : moments_is_over(moments, axis) ? lattice->length[axis]
                                            : lattice_width(lattice, axis, index);
}

static void update(const Moments *moments, const Cloud *cloud, double sums[][QUANTITY_COUNT], double share) {
    const Box part = moments->part;
    double *widths = ALLOCATE(double, box_extent(part, 0));
    for (int64_t i = 0; i < box_extent(part, 0); i++)
        widths[i] = place_width(moments, 0, part.low[0] + i);
    ptrdiff_t place = 0;
    for (int64_t k = part.low[2]; k < part.high[2]; k++)
        for (int64_t j = part.low[1]; j < part.high[1]; j++, place += box_extent(part, 0)) {
            const double section = place_width(moments, 1, j) * place_width(moments, 2, k);
            for (int quantity = 0; quantity < QUANTITY_COUNT; quantity++)
                for (int64_t i = 0; i < box_extent(part, 0) && cloud->means[quantity]; i++) {
                    double *mean = cloud->means[quantity] + place + i;
                    *mean += share * (sums[place + i][quantity] / (widths[i] * section) - *mean);
                }
        }
    free(widths);
}

bool clouds_add(Moments *moments, double share, Error *error) {
    for (const Cloud *cloud = moments->clouds; cloud < moments->clouds + moments->cloud_count; cloud++) {
        const Particles *particles = &cloud->model->state->particles;
        if (cloud->set == 0 && particles->refresh && !particles->refresh(cloud->model->self, error))
            return false;
        double(*sums)[QUANTITY_COUNT] = memory_allocate((size_t)box_volume(moments->part), sizeof *sums);
        sum_up(moments, cloud, sums);
        update(moments, cloud, sums, share);
        free(sums);
    }
    return true;
}
