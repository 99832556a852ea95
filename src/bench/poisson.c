// Times each pressure solver on one problem, from a zero guess to a true residual.
#include "bench/poisson_request.h"

#include "core/compare.h"
#include "core/memory.h"

#include <math.h>
#include <stdlib.h>

// What a sparse factorisation is taken to manage, to judge whether one can finish: it cannot be interrupted.
static const double FACTORISATION_FLOPS = 2e9;

typedef struct {
    const PoissonRequest *request;
    Team *team;
    PoissonSettings settings;
    // The solve under way.
    double deadline;
    bool timed_out;
    json_t *iterations, *residuals;
    int64_t last_recorded;
} Trial;

static void record(Trial *trial, int64_t iteration, double residual) {
    trial->last_recorded = iteration;
    json_array_append_new(trial->iterations, json_integer(iteration));
    json_array_append_new(trial->residuals, json_real(residual));
}

// Keeps every one of the first 100 iterations, and then one for each further 1%.
static bool observe(void *context, int64_t iteration, double residual) {
    Trial *trial = context;
    if (iteration <= trial->last_recorded + trial->last_recorded / 100 || !isfinite(residual))
        return true;
    record(trial, iteration, residual);
    trial->timed_out = bench_seconds_since(trial->team, trial->deadline) > 0;
    return !trial->timed_out;
}

typedef struct {
    double setup, solve, renew;
} Seconds;

// One set-up and solve. Returns the outcome, or NULL if the solver cannot be set up.
static json_t *attempt(Trial *trial, const BenchmarkProblem *benchmark, real *x, Seconds *seconds, Error *error) {
    Team *team = trial->team;
    double start = bench_start(team);
    Poisson *poisson = poisson_create(team, &benchmark->problem, &trial->settings, error);
    if (!poisson)
        return NULL;
    seconds->setup = bench_seconds_since(team, start);

    block_copy(benchmark->problem.block, benchmark->b, x, sizeof(real));
    trial->iterations = json_array();
    trial->residuals = json_array();
    record(trial, 0, 1);
    trial->timed_out = false;
    start = bench_start(team);
    trial->deadline = start + trial->request->time_limit;
    PoissonResult result;
    Error failure = {0};
    const bool converged = poisson_solve(poisson, (PoissonSystem){x, .observer = {observe, trial}}, &result, &failure);
    seconds->solve = bench_seconds_since(team, start);

    const double residual = poisson_true_residual(poisson, benchmark->b, x);
    if (trial->last_recorded < result.iterations && isfinite(residual))
        record(trial, result.iterations, residual); // thinned out, or from a direct method
    const Text note = converged          ? text_format("%s", poisson_note(poisson))
                      : trial->timed_out ? text_format("stopped at the time limit of %g s", trial->request->time_limit)
                                         : text_format("%s", failure.message);
    start = bench_start(team);
    poisson_renew(poisson, error);
    seconds->renew = bench_seconds_since(team, start);
    poisson_destroy(poisson);
    return json_pack("{sI sb so? sb so so ss}", "iterations", (json_int_t)result.iterations, "converged", converged,
                     "residual", json_real(residual), "timed_out", trial->timed_out && !converged, "history_iterations",
                     trial->iterations, "residual_history", trial->residuals, "note", note.text);
}

static json_t *median(double *values, int count) {
    qsort(values, (size_t)count, sizeof(double), compare_doubles);
    return json_real((values[(count - 1) / 2] + values[count / 2]) / 2);
}

// Repeats while the time limit allows, and adds the medians to the last outcome.
static json_t *measure(Trial *trial, const Layout *layout, Error *error) {
    const PoissonRequest *request = trial->request;
    const Block block = block_create(layout, trial->team->rank, 1);
    BenchmarkProblem benchmark = benchmark_problem_create(request->problem, trial->team, &block);
    real *x = block_allocate(&block, sizeof(real));
    double *setup = ALLOCATE(double, 3 * request->repeats), *solve = setup + request->repeats,
           *renew = solve + request->repeats;
    json_t *outcome = NULL;
    int count = 0;
    for (double spent = 0; count < request->repeats && spent * (count + 1) <= request->time_limit * count; count++) {
        Seconds seconds = {0};
        json_decref(outcome);
        if (!(outcome = attempt(trial, &benchmark, x, &seconds, error)))
            break;
        spent += (setup[count] = seconds.setup) + (solve[count] = seconds.solve) + (renew[count] = seconds.renew);
    }
    if (outcome)
        json_object_update_new(outcome, json_pack("{so so so si}", "setup_seconds", median(setup, count),
                                                  "solve_seconds", median(solve, count), "renew_seconds",
                                                  request->problem == PROBLEM_BOX ? json_null() : median(renew, count),
                                                  "repeats", count));
    free(setup);
    block_free(&block, x, sizeof(real));
    benchmark_problem_destroy(&benchmark);
    return outcome;
}

// Beside the solver there are b, x, three weights, and the vectors with which the true residual is found.
static bool plan_solver(Trial *trial, int solver, PoissonPlan *plan, Error *error) {
    const PoissonRequest *request = trial->request;
    poisson_use_method(&trial->settings, solver);
    if (!poisson_plan(&trial->settings, &request->lattice, request->problem == PROBLEM_BOX, trial->team->size, plan,
                      error))
        return false;
    const double seconds = plan->setup_flops / FACTORISATION_FLOPS;
    if (!request->solvers_were_named && seconds > request->time_limit)
        return error_set(error, STATUS_INPUT, "its factorisation would take about %.0f s and cannot be interrupted",
                         seconds);
    return team_check_memory(
        trial->team, "the solver",
        plan->bytes + (plan->iterative ? 4 : 7) * block_largest_bytes(&plan->layout, 1, sizeof(double)), error);
}

// Returns the solver's entry in the results, or NULL if it cannot run.
static json_t *run_solver(Trial *trial, int solver, Error *error) {
    const PoissonRequest *request = trial->request;
    const Lattice *lattice = &request->lattice;
    json_t *cells = json_array();
    for (int axis = 0; axis < lattice->dim; axis++)
        json_array_append_new(cells, json_integer(lattice->cells[axis]));
    json_t *entry = json_pack("{ss ss so si sf}", "solver", poisson_method_name(solver), "problem",
                              benchmark_problem_name(request->problem), "cells", cells, "ranks", trial->team->size,
                              "tolerance", request->tolerance);
    PoissonPlan plan;
    json_t *outcome = plan_solver(trial, solver, &plan, error) ? measure(trial, &plan.layout, error) : NULL;
    if (outcome) {
        const double bytes =
            poisson_memory_traffic(&plan, 1, (double)json_integer_value(json_object_get(outcome, "iterations")));
        json_object_set_new(outcome, "memory_traffic_bytes", bench_json_number(bytes));
        json_object_update_new(entry, outcome);
        return entry;
    }
    json_decref(entry);
    return NULL;
}

static double number_in(const json_t *entry, const char *key) {
    return json_is_number(json_object_get(entry, key)) ? json_number_value(json_object_get(entry, key)) : NAN;
}

static void print_heading(const PoissonRequest *request, int ranks) {
    printf("%s, %s cells, %d rank%s, to a relative residual of %g\n\n", benchmark_problem_name(request->problem),
           text_extent(request->lattice.cells, request->lattice.dim).text, ranks, ranks > 1 ? "s" : "",
           request->tolerance);
    printf("%-14s %10s %10s %10s %12s %10s\n", "solver", "iterations", "set-up s", "solve s", "solve ns/cell",
           "residual");
}

static void print_row(const json_t *entry, const Lattice *lattice) {
    const double seconds = number_in(entry, "solve_seconds");
    const char *note = json_string_value(json_object_get(entry, "note"));
    printf("%-14s %10.0f %10.4f %10.4f %13.1f %10.1e%s%s\n", json_string_value(json_object_get(entry, "solver")),
           number_in(entry, "iterations"), number_in(entry, "setup_seconds"), seconds,
           1e9 * seconds / lattice_cell_count(lattice), number_in(entry, "residual"), note[0] ? "  " : "", note);
}

// Runs the solvers in turn, printing the table as it goes. One that was not asked for by name may be passed over.
static bool run_solvers(Trial *trial, bool json, json_t *results, Error *error) {
    const PoissonRequest *request = trial->request;
    const bool speaks = trial->team->rank == 0;
    for (int i = 0; i < request->solver_count && request->solvers_were_named; i++)
        if (!plan_solver(trial, request->solvers[i], &(PoissonPlan){0}, error))
            return false;
    for (int i = 0; i < request->solver_count; i++) {
        const char *name = poisson_method_name(request->solvers[i]);
        *error = (Error){0};
        json_t *entry = run_solver(trial, request->solvers[i], error);
        if (!entry && request->solvers_were_named)
            return false;
        if (speaks && !json && i == 0)
            print_heading(request, trial->team->size);
        if (speaks && !json && entry)
            print_row(entry, &request->lattice);
        if (speaks && !entry)
            fprintf(json ? stderr : stdout, "%-14s skipped: %s\n", name, error->message);
        fflush(stdout);
        if (entry)
            json_array_append_new(results, entry);
    }
    return json_array_size(results) > 0;
}

bool bench_poisson(Team *team, const BenchOptions *options, Error *error) {
    PoissonRequest request;
    if (!poisson_request_read(options, &request, error))
        return false;
    Trial trial = {&request,
                   team,
                   {.tolerance = request.tolerance,
                    .max_iterations = -1,
                    .omega = NAN,
                    .petsc_argument_count = options->petsc_argument_count,
                    .petsc_arguments = options->petsc_arguments}};
    json_t *results = json_array();
    // Otherwise each set-up would include starting PETSc.
    PetscLease *petsc = poisson_keep_petsc(team, &trial.settings, error);
    const bool ran = petsc && run_solvers(&trial, options->json, results, error);
    if (ran && options->json && team->rank == 0)
        bench_print_json(results);
    poisson_release_petsc(petsc);
    json_decref(results);
    return ran;
}
