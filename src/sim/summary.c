#include "sim/summary.h"

#include "grid/settings.h"

#include <math.h>

// Each rank's neighbours are found among all the others, so past this many only an even sample of the ranks is tried.
enum { MOST_RANKS_TRIED = 64, MOST_PAIRS_TRIED = 1 << 16 };

static Traffic larger(Traffic a, Traffic b) {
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
        *busiest =
            (TrafficPlan){larger(busiest->fixed, traffic.fixed), larger(busiest->per_iteration, traffic.per_iteration)};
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
    const double stable = loaded->fluid_plan.stable_step, dt = clock_step_length(time, stable);
    Text text =
        isnan(time->dt) ? text_format("follows the flow, about %.3g at first", dt) : text_format("%g, fixed", dt);
    const double steps = fmin(ceil(time->end / dt - 1e-6), time->steps < 0 ? INFINITY : (double)time->steps);
    text_append(&text, "; %s%.0f step%s", isnan(time->dt) && !isnan(time->end) ? "at that length " : "", fabs(steps),
                steps == 1 ? "" : "s");
    return text;
}

void summary_print(const Case *loaded, FILE *stream) {
    const Settings *settings = &loaded->settings;
    const FluidPlan *plan = &loaded->fluid_plan;
    const Layout *layout = &plan->pressure.layout;
    const Lattice *lattice = &layout->lattice;
    const Box largest = layout_largest_box(layout);
    const int64_t extent[3] = {box_extent(largest, 0), box_extent(largest, 1), box_extent(largest, 2)};
    const int dim = lattice->dim, ranks = layout_ranks(layout);

    fprintf(stream, "case      %s\n", loaded->path);
    const double narrowest[3] = {lattice_narrowest(lattice, 0), lattice_narrowest(lattice, 1),
                                 lattice_narrowest(lattice, 2)};
    fprintf(stream, "grid      %s = %.0f cells, %s %s\n", text_extent(lattice->cells, dim).text,
            lattice_cell_count(lattice), plan->traits.is_stretched ? "stretched down to" : "each",
            text_point(narrowest, dim).text);
    fprintf(stream, "solver    %s in %s precision; pressure by %s%s\n", plan->integrator, REAL_NAME,
            plan->pressure.method, plan->traits.may_be_implicit ? "; viscosity implicit where that is faster" : "");
    fprintf(stream, "step      %s\n", describe_step(loaded).text);
    fprintf(stream, "layout    %d rank%s as %s, with up to %s cells each\n", ranks, ranks > 1 ? "s" : "",
            text_extent(layout->parts, dim).text, text_extent(extent, dim).text);
    fprintf(stream, "memory    about %s per rank\n", text_bytes(case_bytes_per_rank(loaded)).text);
    if (ranks > 1)
        print_traffic(loaded, stream);
    if (settings->time.dt > plan->stable_step)
        fprintf(stream, "warning   time.dt is above the stable step of about %.3g\n", plan->stable_step);
    if (plan->warning.text[0])
        fprintf(stream, "warning   %s\n", plan->warning.text);
    if (settings->scene.gravity[0] && !fluid_is_buoyant(&settings->fluid))
        fprintf(stream, "note      gravity does not move a fluid of one density; fluid.body_force drives one\n");
}

static json_t *per_axis(const int64_t values[3], int dim) {
    json_t *list = json_array();
    for (int axis = 0; axis < dim; axis++)
        json_array_append_new(list, json_integer(values[axis]));
    return list;
}

json_t *summary_of_plan(const Case *loaded) {
    const FluidPlan *plan = &loaded->fluid_plan;
    const Layout *layout = &plan->pressure.layout;
    const Lattice *lattice = &layout->lattice;
    const json_int_t cells = box_volume(lattice_box(lattice)), largest = box_volume(layout_largest_box(layout));
    return json_pack("{si ss sI so so sI ss ss}", "ranks", layout_ranks(layout), "precision", REAL_NAME, "cells", cells,
                     "grid", per_axis(lattice->cells, lattice->dim), "layout", per_axis(layout->parts, lattice->dim),
                     "cells_per_rank", largest, "integrator", plan->integrator, "pressure_solver",
                     plan->pressure.method);
}

json_t *summary_of_traffic(Traffic traffic) {
    return json_pack("{sf sf sf}", "messages", traffic.messages, "bytes", traffic.bytes, "reductions",
                     traffic.reductions);
}

void summary_print_json(const Case *loaded, FILE *stream) {
    const FluidPlan *plan = &loaded->fluid_plan;
    TrafficPlan traffic;
    const bool known = busiest_traffic(loaded, &traffic);
    json_t *json = summary_of_plan(loaded);
    json_object_update_new(json, json_pack("{sb sf sf so so?}", "iterative", plan->pressure.iterative, "dt",
                                           clock_step_length(&loaded->settings.time, plan->stable_step),
                                           "memory_bytes_per_rank", case_bytes_per_rank(loaded), "traffic_per_step",
                                           summary_of_traffic(traffic.fixed), "traffic_per_iteration",
                                           known ? summary_of_traffic(traffic.per_iteration) : NULL));
    json_dumpf(json, stream, JSON_INDENT(2));
    fputc('\n', stream);
    json_decref(json);
}
