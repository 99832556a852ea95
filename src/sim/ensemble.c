#include "sim/ensemble.h"

#include <math.h>
#include <stdlib.h>

static const Model *end_of(const Ensemble *ensemble) {
    return ensemble->models.items + ensemble->models.count;
}

static bool create_fluid(Ensemble *ensemble, const Case *source, Team *team, Buffer *notes, Error *error) {
    Model *fluid = &ensemble->models.items[ensemble->models.count++];
    Text note = {""};
    ensemble->fluid = fluid;
    const bool created = fluid_create(case_fluid(source), &source->fluid_plan, team, fluid, &note, error);
    if (note.text[0])
        buffer_print(notes, "%s\n", note.text);
    return created;
}

bool ensemble_create(Ensemble *ensemble, const Case *source, Team *team, Buffer *notes, Error *error) {
    Models *models = &ensemble->models;
    *ensemble = (Ensemble){{ALLOCATE(Model, 1 + source->settings.particles.count)}, .team = team};
    if (case_has_fluid(source) && !create_fluid(ensemble, source, team, notes, error))
        return false;
    ensemble->carrier = coupling_create_carrier(source->set_plans, source->settings.particles.count, team,
                                                &source->settings.scene, ensemble->fluid);
    int added = 0;
    const bool created =
        particles_create(case_particles(source), team, ensemble->carrier, models->items + models->count, &added, error);
    models->count += added;
    return created;
}

void ensemble_destroy(Ensemble *ensemble) {
    for (int i = ensemble->models.count; i-- > 0;) {
        const Model *model = &ensemble->models.items[i];
        if (model->self)
            model->operations->destroy(model->self);
    }
    carrier_destroy(ensemble->carrier);
    free(ensemble->models.items);
}

// A first state is passed on with a step of no length.
bool ensemble_start(Ensemble *ensemble, const Case *source, const char *initial, Buffer *notes, Error *error) {
    const Domain *domain = &source->settings.scene.domain;
    for (const Model *model = ensemble->models.items; model < end_of(ensemble); model++) {
        const bool is_seeded = initial[0] ? initial_inherit(ensemble->team, initial, domain, model, notes, error)
                                          : model->operations->seed(model->self, error);
        if (!is_seeded || !model->operations->start(model->self, error))
            return false;
        coupling_pass_on(ensemble->carrier, ensemble->team, model, (Step){0});
    }
    return true;
}

bool ensemble_resume(Ensemble *ensemble, double time, Error *error) {
    for (const Model *model = ensemble->models.items; model < end_of(ensemble); model++) {
        if (!model->operations->resume(model->self, time, error))
            return false;
        coupling_pass_on(ensemble->carrier, ensemble->team, model, (Step){time, 0, time});
    }
    return true;
}

double ensemble_stable_step(const Ensemble *ensemble) {
    double least = INFINITY;
    for (const Model *model = ensemble->models.items; model < end_of(ensemble); model++)
        least = fmin(least, model->operations->stable_step(model->self));
    return least;
}

bool ensemble_advance(Ensemble *ensemble, Step step, Error *error) {
    for (const Model *model = ensemble->models.items; model < end_of(ensemble); model++) {
        if (!model->operations->advance(model->self, step, error))
            return false;
        coupling_pass_on(ensemble->carrier, ensemble->team, model, step);
    }
    return true;
}

bool ensemble_revise(Ensemble *ensemble, const Model *only, double time, Error *error) {
    for (const Model *model = ensemble->models.items; model < end_of(ensemble); model++) {
        if (!model->state->changes || (only && model != only))
            continue;
        const bool is_revised = model->operations->revise(model->self, error);
        model->state->changes = 0;
        if (!is_revised)
            return false;
        coupling_pass_on(ensemble->carrier, ensemble->team, model, (Step){time, 0, time});
    }
    return true;
}

bool ensemble_measure(const Ensemble *ensemble, Error *error) {
    for (const Model *model = ensemble->models.items; model < end_of(ensemble); model++)
        if (!model->operations->measure(model->self, error))
            return false;
    return true;
}

bool ensemble_save(const Ensemble *ensemble, Error *error) {
    if (!ensemble_measure(ensemble, error))
        return false;
    for (const Model *model = ensemble->models.items; model < end_of(ensemble); model++)
        if (model->operations->save)
            model->operations->save(model->self);
    return true;
}
