// The public interface that builds a simulation from a case, steps it and ends it.
#include "sim/simulation.h"

#include <math.h>
#include <stdlib.h>

bool simulation_revise(slurry_simulation *simulation, const Model *only) {
    Error *outcome = &simulation->outcome;
    if (simulation_has_ended(simulation) ||
        ensemble_revise(&simulation->ensemble, only, simulation->clock.last.end, outcome))
        return true;
    if (outcome->status == STATUS_INPUT) // which would promise that the run can go on
        outcome->status = STATUS_NUMERICAL;
    return recording_write_due(simulation);
}

// The initial state is recorded this late so that its output shows what the caller has written into it.
static bool catch_up(slurry_simulation *simulation) {
    return simulation_revise(simulation, NULL) &&
           (simulation->recorded_step == simulation->clock.steps || recording_write_due(simulation));
}

static bool take_step(slurry_simulation *simulation, Error *error) {
    Ensemble *ensemble = &simulation->ensemble;
    const Step step = clock_advance(&simulation->clock, ensemble_stable_step(ensemble));
    simulation->is_saved = false;
    if (!(step.end > step.start))
        return error_set(error, STATUS_NUMERICAL, "the step has shrunk to %.3g, too short to move the time on",
                         step.dt);
    steadiness_before_step(&simulation->steadiness, &simulation->clock);
    report_note_step(&simulation->report);
    return ensemble_advance(ensemble, step, error) &&
           steadiness_after_step(&simulation->steadiness, &simulation->clock, error);
}

static void step(slurry_simulation *simulation) {
    Timer *timer = &simulation->team.timer;
    if (!catch_up(simulation))
        return;
    const bool is_timed = report_timed_steps(&simulation->report, simulation->clock.steps + 1) > 0;
    timer_leave(timer, is_timed ? PHASE_OTHER : PHASE_SETUP);
    if (recording_may_go_on(simulation))
        take_step(simulation, &simulation->outcome);
    if (simulation->outcome.status != STATUS_STOPPED)
        recording_write_due(simulation);
    timer_leave(timer, PHASE_OUTPUT); // as is whatever the caller asks for next
}

slurry_status slurry_step(slurry_simulation *simulation, slurry_error *published) {
    const locale_t callers = simulation_enter(simulation);
    if (!simulation_has_ended(simulation))
        step(simulation);
    return call_return(callers, &simulation->outcome, published);
}

slurry_status slurry_finish(slurry_simulation *simulation, slurry_error *published) {
    const locale_t callers = simulation_enter(simulation);
    if (!simulation_has_ended(simulation) && simulation_revise(simulation, NULL)) {
        simulation->clock.is_cut_short = true;
        recording_write_due(simulation);
    }
    return call_return(callers, &simulation->outcome, published);
}

void slurry_request_stop(slurry_simulation *simulation) {
    simulation->saving.stop_requested = true;
}

static slurry_status write_on_request(slurry_simulation *simulation, bool write(slurry_simulation *, Error *),
                                      slurry_error *published) {
    const locale_t callers = simulation_enter(simulation);
    Error error = {0};
    if (!simulation->writes)
        error_set(&error, STATUS_INPUT, "the simulation was created without output, so it has no folder to write to");
    else if (simulation->is_left_alone)
        error_set(&error, STATUS_INPUT, "the run was finished before it was resumed, and is left as it is");
    else if (simulation->outcome.status != STATUS_OK || !catch_up(simulation))
        error = simulation->outcome;
    else
        write(simulation, &error);
    return call_return(callers, &error, published);
}

slurry_status slurry_write_snapshot(slurry_simulation *simulation, slurry_error *published) {
    return write_on_request(simulation, recording_add_snapshot, published);
}

slurry_status slurry_write_checkpoint(slurry_simulation *simulation, slurry_error *published) {
    return write_on_request(simulation, recording_add_checkpoint, published);
}

static void release(slurry_simulation *simulation) {
    output_close(&simulation->output);
    steadiness_destroy(&simulation->steadiness);
    report_destroy(&simulation->report);
    ensemble_destroy(&simulation->ensemble);
    state_destroy(&simulation->state);
    folder_destroy(&simulation->folder);
    free(simulation->notes.bytes);
    free(simulation->case_text);
    case_destroy(&simulation->source);
    team_destroy(&simulation->team);
    free(simulation);
}

static slurry_simulation *create(MPI_Comm comm, const slurry_case *source, const slurry_output *output, Error *error) {
    slurry_simulation *simulation = ALLOCATE(slurry_simulation, 1);
    Team *team = &simulation->team;
    *team = team_create(comm);
    simulation->writes = output != NULL;
    simulation->saving = saving_start(&simulation->source.settings.checkpoint, output ? output->wall_seconds : 0);
    simulation->saved_step = simulation->recorded_step = -1;
    simulation->clock = (Clock){.settings = &simulation->source.settings.time, .rate_of_change = INFINITY};
    if (!case_load(&simulation->source, team, source, team->size, error) ||
        !simulation_start(simulation, output, error))
        document_locate(simulation->source.root, error);
    else if (clock_is_finished(&simulation->clock) && !simulation->is_left_alone && !recording_write_due(simulation))
        *error = simulation->outcome;
    if (error->status == STATUS_OK)
        return simulation;
    release(simulation);
    return NULL;
}

slurry_status slurry_create(MPI_Comm comm, const slurry_case *source, const slurry_output *output,
                            slurry_simulation **created, slurry_error *published) {
    const locale_t callers = call_enter();
    Error error = {0};
    *created = call_check_mpi(comm, &error) ? create(comm, source, output, &error) : NULL;
    return call_return(callers, &error, published);
}

void slurry_destroy(slurry_simulation *simulation) {
    if (!simulation)
        return;
    const locale_t callers = simulation_enter(simulation);
    if (simulation->writes && !simulation_has_ended(simulation) && catch_up(simulation))
        recording_abandon(simulation);
    release(simulation);
    call_leave(callers);
}

slurry_progress slurry_get_progress(const slurry_simulation *simulation) {
    const Clock *clock = &simulation->clock;
    return (slurry_progress){clock->steps, clock->last.end, clock->last.dt, clock_fraction(clock),
                             clock_is_finished(clock)};
}
