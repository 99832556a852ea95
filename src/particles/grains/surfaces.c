// Grains against walls and obstacles, under the same law as against each other.
#include "particles/grains/grain.h"

typedef struct {
    Grains *grains;
    const Sweep *sweep;
    Touch touches[CONTACT_BATCH];
} Batch;

static Vector vector_of(const Quad *quad) {
    return (Vector){{(*quad)[0], (*quad)[1], (*quad)[2]}};
}

// The batch's contacts are the last entries of the grains' `touching`.
static void resolve(Batch *batch) {
    Grains *grains = batch->grains;
    Contacts *contacts = grains->at_surfaces;
    const Springs *springs = &grains->springs;
    contacts_resolve(contacts);
    for (int i = 0; i < contacts->count; i++) {
        const Entry entry = grains->touching.items[grains->touching.count - (size_t)(contacts->count - i)];
        Load *load = &grains->loads[entry.row];
        load->force += contacts->force[i];
        load->torque += contacts->torque[i];
        ((Quad *)springs->sliding->rows)[entry.what] = contacts->sliding[i];
        if (springs->rolling) {
            load->torque += 1 / contacts->apart[i][3] * contacts->couple[i];
            ((Quad *)springs->rolling->rows)[entry.what] = contacts->rolling[i];
            barriers_add_torque(grains->population.barriers, &batch->touches[i],
                                vector_scale(-batch->sweep->share, vector_of(&contacts->couple[i])));
        }
        barriers_add_load(grains->population.barriers, &batch->touches[i],
                          vector_scale(-batch->sweep->share, vector_of(&contacts->force[i])));
    }
    contacts->count = 0;
}

static void add(Batch *batch, Entry entry, const Touch *touch) {
    Grains *grains = batch->grains;
    Contacts *contacts = grains->at_surfaces;
    const Quad *spin = strip_row(grains->spin, entry.row);
    const real diameter = ((const Quad *)grains->body->rows)[entry.row][3];
    const double *n = touch->normal.at, *u = touch->velocity.at, distance = touch->distance;
    const int i = contacts->count++;
    batch->touches[i] = *touch;
    contacts->apart[i] = (Quad){(real)(distance * n[0]), (real)(distance * n[1]), (real)(distance * n[2]), diameter};
    contacts->closing[i] =
        ((const Quad *)grains->velocity->rows)[entry.row] - (Quad){(real)u[0], (real)u[1], (real)u[2]};
    contacts->spinning[i] = diameter * (Quad){(*spin)[0], (*spin)[1], (*spin)[2], diameter};
    contacts->sliding[i] = ((const Quad *)grains->springs.sliding->rows)[entry.what];
    if (grains->springs.rolling) {
        const double *turn = touch->spin.at;
        contacts->turning[i] = *spin - (Quad){(real)turn[0], (real)turn[1], (real)turn[2]};
        contacts->rolling[i] = ((const Quad *)grains->springs.rolling->rows)[entry.what];
    }
    contacts_set_law(contacts, i, grains_laws_of(grains, entry.row) + grains->population.set_count + touch->surface);
    entries_add(&grains->touching, entry);
    if (contacts->count == CONTACT_BATCH)
        resolve(batch);
}

// `earlier` to `end` are the grain's contacts of the evaluation before.
static void press_grain(Batch *batch, Entry near, double margin, Entry *earlier, const Entry *end) {
    Grains *grains = batch->grains;
    Population *population = &grains->population;
    const Quad *body = strip_row(grains->body, near.row), *velocity = strip_row(grains->velocity, near.row);
    const Vector centre = vector_step(vector_of(body), batch->sweep->before, vector_of(velocity));
    Touch touches[MOST_TOUCHES];
    const int count =
        barriers_touching(population->barriers, (unsigned)near.what, centre, (*body)[3] / 2 + margin, touches);
    for (const Touch *touch = touches; touch < touches + count; touch++)
        if (touch->distance > 0)
            add(batch, (Entry){near.row, springs_of_touch(grains, earlier, end, touch)}, touch);
        else
            population_fail(population, near.row,
                            "has been pressed into %s past its centre; it is too soft for its speed or load",
                            scene_surface_name(population->source.scene, touch->surface));
}

void surfaces_press(Grains *grains, const Sweep *sweep) {
    const Entries spare = grains->touched;
    grains->touched = grains->touching;
    grains->touching = (Entries){spare.items, 0, spare.capacity};
    const double speed = sqrt(grains->extremes.speed_squared) + barriers_surface_speed(grains->population.barriers);
    const Entries *touched = &grains->touched;
    Batch batch;
    batch.grains = grains;
    batch.sweep = sweep;
    for (size_t i = 0, begin = 0, end = 0; i < grains->near.count; i++, begin = end) {
        while (end < touched->count && touched->items[end].row == grains->near.items[i].row)
            end++;
        press_grain(&batch, grains->near.items[i], speed * sweep->dt / 2, touched->items + begin, touched->items + end);
    }
    resolve(&batch);
}
