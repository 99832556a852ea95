#include "sim/summary.h"

#include "grid/settings.h"

#include <math.h>

// Each rank's neighbours are found among all the others, so past this many only an even sample of the ranks is tried.
enum { MOST_RANKS_TRIED = 64, MOST_PAIRS_TRIED = 1 << 16 };

static Traffic most_of(Traffic a, Traffic b) {
    return (Traffic){fmax(a.messages, b.messages), fmax(a.bytes, b.bytes), fmax(a.reductions, b.reductions)};
}

// The most that any rank sends, of each kind. Returns false if the pressure solver's share is not known.
static bool busiest_traffic(const Case *loaded, TrafficPlan *busiest) {
    const int ranks = layout_ranks(&loaded->fluid_plan.pressure.layout);
    const int tried = (int)fmin(fmin(ranks, MOST_RANKS_TRIED), 2 + (double)MOST_PAIRS_TRIED / ranks);
    bool known = true;
    *busiest = (TrafficPlan){0};
    for (int i = 0; i < tried; i++) {
        TrafficPlan traffic;
        const int rank = tried == ranks ? i : (int)(ranks * fmod(i * (sqrt(5) - 1) / 2, 1));
        known = fluid_traffic(case_fluid(loaded), &loaded->fluid_plan, rank, &traffic);
        *busiest = (TrafficPlan){most_of(busiest->fixed, traffic.fixed),
                                 most_of(busiest->per_iteration, traffic.per_iteration)};
    }
    busiest->fixed.reductions++; // to agree on checkpoints and stops
    return known;
}

static Text describe_traffic(Traffic traffic) {
    return text_format("%.0f messages of %s in all, and %.0f reductions", traffic.messages,
                       text_bytes(traffic.bytes).text, traffic.reductions);
}

static void print_traffic(const Case *loaded, FILE *stream) {
    TrafficPlan traffic;
    const bool known = busiest_traffic(loaded, &traffic);
    fprintf(stream, "traffic   per step and rank, %s%s\n", describe_traffic(traffic.fixed).text,
            known ? "" : ", besides PETSc's own");
    if (known && loaded->fluid_plan.pressure.iterative)
        fprintf(stream, "          per iteration, %s\n", describe_traffic(traffic.per_iteration).text);
}

static Text describe_step(const Case *loaded) {
    const TimeSettings *time = &loaded->settings.time;
    const double dt = clock_step_length(time, case_stable_step(loaded));
    if (isnan(time->dt) && !case_has_fluid(loaded) &&
        isinf(case_stable_step(loaded))) // nothing tells before they exist
        return text_format("follows the particles");
    Text text = isnan(time->dt) ? text_format("follows the %s, about %.3g at first",
                                              case_has_fluid(loaded) ? "flow" : "particles", dt)
                                : text_format("%g, fixed", dt);
    const double steps = fmin(ceil(time->end / dt - 1e-6), time->steps < 0 ? INFINITY : (double)time->steps);
    text_append(&text, "; %s%.0f step%s", isnan(time->dt) && !isnan(time->end) ? "at that length " : "", fabs(steps),
                steps == 1 ? "" : "s");
    return text;
}

static void print_fluid(const FluidPlan *plan, FILE *stream) {
    const Lattice *lattice = &plan->pressure.layout.lattice;
    const double narrowest[3] = {lattice_narrowest(lattice, 0), lattice_narrowest(lattice, 1),
                                 lattice_narrowest(lattice, 2)};
    fprintf(stream, "grid      %s = %.0f cells, %s %s\n", text_extent(lattice->cells, lattice->dim).text,
            lattice_cell_count(lattice), plan->traits.is_stretched ? "stretched down to" : "each",
            text_point(narrowest, lattice->dim).text);
    fprintf(
        stream, "solver    %s in %s precision; pressure by %s%s\n", plan->integrator, REAL_NAME, plan->pressure.method,
        plan->traits.may_be_implicit && !plan->traits.is_linearised ? "; viscosity implicit where that is faster" : "");
}

static void print_mpm(const Case *loaded, FILE *stream) {
    const MpmSettings *mpm = &loaded->settings.mpm;
    const Lattice lattice = domain_lattice(&loaded->settings.scene.domain);
    const char *solver = loaded->set_plans->pressure_solver;
    fprintf(stream, "grid      %s cells behind the particles, each %s\n", text_extent(lattice.cells, lattice.dim).text,
            text_point(lattice.spacing, lattice.dim).text);
    fprintf(stream, "solver    material points with %s transfers%s%s\n", mpm_transfer_name(mpm->transfer),
            solver ? "; pressure by " : "", solver ? solver : "");
}

static void print_rigid(const RigidSettings *rigid, FILE *stream) {
    fprintf(stream, "solver    projected Gauss-Seidel with %lld to %lld substeps, and %d joint%s\n",
            (long long)rigid->substeps, (long long)rigid->max_substeps, rigid->joints.count,
            rigid->joints.count == 1 ? "" : "s");
}

static void print_sets(const Case *loaded, FILE *stream) {
    const Named *sets = &loaded->settings.particles;
    for (int i = 0; i < sets->count; i++) {
        const SetPlan *plan = &loaded->set_plans[i];
        fprintf(stream, "%-9s %s: about %.0f of the kind %s", i ? "" : "particles", sets->names[i], plan->count,
                plan->kind);
        if (plan->most_count > plan->count && isfinite(plan->most_count))
            fprintf(stream, ", and %.0f more emitted (%s if all stay)", plan->most_count - plan->count,
                    text_bytes(plan->most_count * plan->bytes).text);
        else if (plan->most_count > plan->count)
            fprintf(stream, ", and more emitted");
        fprintf(stream, "%s%s\n", plan->integrator ? "; by " : "", plan->integrator ? plan->integrator : "");
    }
}

static void print_layout(const Case *loaded, FILE *stream) {
    fprintf(stream, "layout    %d rank%s", loaded->ranks, loaded->ranks > 1 ? "s" : "");
    if (!case_has_fluid(loaded)) {
        fprintf(stream, "%s, in %s precision\n", loaded->ranks > 1 ? " with equal shares of the particles" : "",
                REAL_NAME);
        return;
    }
    const Layout *layout = &loaded->fluid_plan.pressure.layout;
    const Box largest = layout_largest_box(layout);
    const int64_t extent[3] = {box_extent(largest, 0), box_extent(largest, 1), box_extent(largest, 2)};
    fprintf(stream, " as %s, with up to %s cells each\n", text_extent(layout->parts, layout->lattice.dim).text,
            text_extent(extent, layout->lattice.dim).text);
}

static void print_warnings(const Case *loaded, FILE *stream) {
    const Settings *settings = &loaded->settings;
    if (settings->time.dt > case_stable_step(loaded) && !settings->rigid.enabled) // which splits a long step
        fprintf(stream, "warning   time.dt is above the stable step of about %.3g\n", case_stable_step(loaded));
    if (loaded->fluid_plan.warning.text[0])
        fprintf(stream, "warning   %s\n", loaded->fluid_plan.warning.text);
    if (settings->scene.gravity[0] && !settings->particles.count && !fluid_is_buoyant(&settings->fluid))
        fprintf(stream, "note      gravity does not move a fluid of one density; fluid.body_force drives one\n");
    for (int i = 0; i < settings->particles.count; i++)
        if (loaded->set_plans[i].note.text[0])
            fprintf(stream, "note      %s\n", loaded->set_plans[i].note.text);
    together_print_notes(&loaded->together, loaded->set_plans, stream);
    for (int face = 0; face < FACE_COUNT && !case_has_fluid(loaded); face++)
        if (face_is(&settings->scene.domain, face, BOUNDARY_INFLOW))
            fprintf(stream, "note      without a fluid nothing enters by the inflow %s; `emit` adds particles\n",
                    face_name(face));
}

void summary_print(const Case *loaded, FILE *stream) {
    fprintf(stream, "case      %s\n", loaded->path);
    if (case_has_fluid(loaded))
        print_fluid(&loaded->fluid_plan, stream);
    if (loaded->settings.mpm.enabled)
        print_mpm(loaded, stream);
    if (loaded->settings.rigid.enabled)
        print_rigid(&loaded->settings.rigid, stream);
    print_sets(loaded, stream);
    fprintf(stream, "step      %s\n", describe_step(loaded).text);
    print_layout(loaded, stream);
    fprintf(stream, "memory    about %s per rank\n", text_bytes(case_bytes_per_rank(loaded)).text);
    if (loaded->ranks > 1 && case_has_fluid(loaded))
        print_traffic(loaded, stream);
    print_warnings(loaded, stream);
}

static json_t *per_axis(const int64_t values[3], int dim) {
    json_t *list = json_array();
    for (int axis = 0; axis < dim; axis++)
        json_array_append_new(list, json_integer(values[axis]));
    return list;
}

static json_t *numbers_per_axis(const double values[3], int dim) {
    return json_pack(dim == 3 ? "[fff]" : "[ff]", values[0], values[1], values[2]);
}

static json_t *describe_sets(const Case *loaded) {
    const Named *sets = &loaded->settings.particles;
    json_t *json = json_object();
    for (int i = 0; i < sets->count; i++)
        json_object_set_new(
            json, sets->names[i],
            json_pack("{ss ss?}", "kind", loaded->set_plans[i].kind, "integrator", loaded->set_plans[i].integrator));
    return json;
}

// Without a fluid there are no cells, and the integrator is the first set's.
json_t *summary_of_plan(const Case *loaded) {
    const FluidPlan *plan = &loaded->fluid_plan;
    const Layout *layout = &plan->pressure.layout;
    const Lattice *lattice = &layout->lattice;
    const Domain *domain = &loaded->settings.scene.domain;
    const json_int_t cells = box_volume(lattice_box(lattice)),
                     largest = cells ? box_volume(layout_largest_box(layout)) : 0;
    return json_pack("{si ss sI so so sI ss? ss? so so so}", "ranks", loaded->ranks, "precision", REAL_NAME, "cells",
                     cells, "grid", per_axis(lattice->cells, lattice->dim), "layout",
                     per_axis(layout->parts, lattice->dim), "cells_per_rank", largest, "integrator",
                     case_has_fluid(loaded) ? plan->integrator : loaded->set_plans->integrator, "pressure_solver",
                     case_has_fluid(loaded) ? plan->pressure.method : loaded->set_plans->pressure_solver, "sets",
                     describe_sets(loaded), "origin", numbers_per_axis(domain->origin, domain->size.dim), "size",
                     numbers_per_axis(domain->size.length, domain->size.dim));
}

json_t *summary_of_traffic(Traffic traffic) {
    return json_pack("{sf sf sf}", "messages", traffic.messages, "bytes", traffic.bytes, "reductions",
                     traffic.reductions);
}

void summary_print_json(const Case *loaded, FILE *stream) {
    const FluidPlan *plan = &loaded->fluid_plan;
    TrafficPlan traffic = {0};
    const bool known = case_has_fluid(loaded) && busiest_traffic(loaded, &traffic);
    double particles = 0;
    for (int i = 0; i < loaded->settings.particles.count; i++)
        particles += loaded->set_plans[i].count;
    json_t *json = summary_of_plan(loaded);
    json_object_update_new(json, json_pack("{sI sb sf sf so? so?}", "particles", (json_int_t)llround(particles),
                                           "iterative", plan->pressure.iterative, "dt",
                                           clock_step_length(&loaded->settings.time, case_stable_step(loaded)),
                                           "memory_bytes_per_rank", case_bytes_per_rank(loaded), "traffic_per_step",
                                           case_has_fluid(loaded) ? summary_of_traffic(traffic.fixed) : NULL,
                                           "traffic_per_iteration",
                                           known ? summary_of_traffic(traffic.per_iteration) : NULL));
    json_dumpf(json, stream, JSON_INDENT(2));
    fputc('\n', stream);
    json_decref(json);
}
