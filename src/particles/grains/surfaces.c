// Grains against walls and obstacles, under the same law as against each other.
#include "particles/grains/grain.h"

typedef struct {
    Grains *grains;
    const Sweep *sweep;
    Touch touches[CONTACT_BATCH];
} Batch;

// The batch's contacts are the last entries of the grains' `touching`.
static void resolve(Batch *batch) {
    Grains *grains = batch->grains;
    Contacts *contacts = grains->at_surfaces;
    const Springs *springs = &grains->springs;
    contacts_resolve(contacts);
    for (int i = 0; i < contacts->count; i++) {
        const Entry entry = grains->touching.items[grains->touching.count - (size_t)(contacts->count - i)];
        Load *load = &grains->loads[entry.row];
        load->all += contacts->load[i].all;
        ((Quad *)springs->sliding->rows)[entry.what] = contacts->sliding[i];
        if (springs->rolling) {
            load->torque += 1 / contacts->apart[i][3] * contacts->couple[i];
            ((Quad *)springs->rolling->rows)[entry.what] = contacts->rolling[i];
            barriers_add_torque(grains->population.barriers, &batch->touches[i],
                                vector_scale(-batch->sweep->share, vector_from_quad(&contacts->couple[i])));
        }
        barriers_add_load(grains->population.barriers, &batch->touches[i],
                          vector_scale(-batch->sweep->share, vector_from_quad(&contacts->load[i].force)));
    }
    contacts->count = 0;
}

static void add(Batch *batch, Entry entry, const Touch *touch) {
    Grains *grains = batch->grains;
    Contacts *contacts = grains->at_surfaces;
    const Stride *stride = strip_row(grains->stride, entry.row);
    const int law = grains->population.set_count * (grains->population.set_count + touch->surface);
    const real diameter = ((const Quad *)grains->body->rows)[entry.row][3];
    const double *n = touch->normal.at, *u = touch->velocity.at, distance = touch->distance;
    const int i = contacts->count++;
    batch->touches[i] = *touch;
    contacts->apart[i] = (Quad){(real)(distance * n[0]), (real)(distance * n[1]), (real)(distance * n[2]), diameter};
    contacts->closing[i].all = stride->all - (Oct){(real)u[0], (real)u[1], (real)u[2], 0, 0, 0, 0, (real)-law};
    contacts->product[i] = diameter * diameter;
    contacts->sliding[i] = ((const Quad *)grains->springs.sliding->rows)[entry.what];
    if (grains->springs.rolling) {
        contacts->turning[i] = stride->rim / diameter - QUAD_FROM(touch->spin);
        contacts->rolling[i] = ((const Quad *)grains->springs.rolling->rows)[entry.what];
    }
    entries_add(&grains->touching, entry);
    if (contacts->count == CONTACT_BATCH)
        resolve(batch);
}

// `earlier` to `end` are the grain's contacts of the evaluation before.
static void press_grain(Batch *batch, Entry near, Entry *earlier, const Entry *end) {
    Grains *grains = batch->grains;
    Population *population = &grains->population;
    const Quad *body = strip_row(grains->body, near.row),
               *velocity = &((const Stride *)grains->stride->rows)[near.row].velocity;
    const Vector centre = vector_step(vector_from_quad(body), batch->sweep->before, vector_from_quad(velocity));
    Touch touches[MOST_TOUCHES];
    const int count = barriers_touching(population->barriers, (unsigned)near.what, centre, (*body)[3] / 2, touches);
    for (const Touch *touch = touches; touch < touches + count; touch++)
        if (touch->distance > 0)
            add(batch, (Entry){near.row, springs_of_touch(grains, earlier, end, touch)}, touch);
        else
            population_fail(population, near.row,
                            "has been pressed into %s past its centre; it is too soft for its speed or load",
                            scene_surface_name(population->source.scene, touch->surface));
}

void surfaces_begin(Grains *grains) {
    const Entries spare = grains->touched;
    grains->touched = grains->touching;
    grains->touching = (Entries){spare.items, 0, spare.capacity};
    grains->near_done = grains->touched_done = 0;
}

// It goes on to fill a register, but no further, since the sweep has only the next few rows in cache.
void surfaces_press(Grains *grains, const Sweep *sweep, int64_t row) {
    const Entries *near = &grains->near, *touched = &grains->touched;
    if (grains->near_done == near->count || near->items[grains->near_done].row >= row)
        return;
    Batch batch;
    batch.grains = grains;
    batch.sweep = sweep;
    for (int count = 0; grains->near_done < near->count; count++) {
        const Entry grain = near->items[grains->near_done];
        if (grain.row >= row && count % LANES == 0)
            break;
        const size_t begin = grains->touched_done;
        while (grains->touched_done < touched->count && touched->items[grains->touched_done].row == grain.row)
            grains->touched_done++;
        press_grain(&batch, grain, touched->items + begin, touched->items + grains->touched_done);
        grains->near_done++;
    }
    resolve(&batch);
}
