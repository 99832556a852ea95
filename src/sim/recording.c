// When a run writes its output, checkpoints and report.
#include "sim/simulation.h"

#include "io/archive/checkpoint.h"

static bool has_ended_here_before(const slurry_simulation *simulation) {
    return simulation->saved_at_end && simulation->saved_step == simulation->clock.steps;
}

// The output up to here reaches the disk first, so that no checkpoint is ahead of it.
static bool save(slurry_simulation *simulation, Error *error) {
    Team *team = &simulation->team;
    const Clock *clock = &simulation->clock;
    const char *folder = simulation->folder.path.text;
    const bool is_at_end = clock_is_finished(clock) || has_ended_here_before(simulation);
    if (!simulation->writes || (simulation->is_saved && simulation->saved_at_end == is_at_end))
        return true;
    const double began = timer_now();
    simulation->saved_at_end = is_at_end;
    if (!ensemble_save(&simulation->ensemble, error) ||
        (!clock_is_finished(clock) && !averages_write(&simulation->output.averages, folder, error)))
        return false;
    if (team->rank == 0 && file_make_folder(path_format("%s/" CHECKPOINT_FOLDER, folder).text, error))
        output_sync(&simulation->output, clock->steps, error);
    if (!team_agree(team, error) ||
        !checkpoint_write(team, checkpoint_path(folder, clock->steps).text, simulation->case_text, &simulation->state,
                          simulation->ensemble.models, averages_annex(&simulation->output.averages), error))
        return false;
    simulation->saved_step = clock->steps;
    simulation->is_saved = true;
    if (team->rank == 0)
        saving_prune(&simulation->saving, folder, error);
    saving_record(&simulation->saving, began);
    return team_agree(team, error);
}

static bool report(slurry_simulation *simulation, ReportStatus status, const Error *failure, Error *error) {
    return report_write(&simulation->report, &simulation->clock, status, failure, error);
}

static Phase enter_output(slurry_simulation *simulation) {
    const Phase outer = simulation->team.timer.current;
    timer_leave(&simulation->team.timer, PHASE_OUTPUT);
    return outer;
}

static bool finish(slurry_simulation *simulation, Error *error) {
    return (!simulation->writes || output_finish(&simulation->output, &simulation->clock, error)) &&
           report(simulation, REPORT_FINISHED, NULL, error);
}

static void record_failure(slurry_simulation *simulation, Error *failure) {
    const Clock *clock = &simulation->clock;
    document_locate(simulation->source.root, failure);
    error_prefix(failure, "step %lld, t = %g: ", (long long)clock->steps, clock->last.end);
    if (simulation->writes)
        output_write_failure(&simulation->output, clock, failure);
    report(simulation, REPORT_FAILED, failure, &(Error){0});
}

bool recording_write_due(slurry_simulation *simulation) {
    const Clock *clock = &simulation->clock;
    Error *error = &simulation->outcome;
    const Phase outer = enter_output(simulation);
    // An earlier checkpoint as the newest would lead a later --resume to remove the output past it.
    const bool saves_at_end = simulation->source.settings.checkpoint.enabled || simulation->saved_step >= 0;
    const bool was_passed = simulation->recorded_step == clock->steps;
    const bool has_output = simulation->writes && !has_ended_here_before(simulation);
    simulation->recorded_step = clock->steps;
    if (error->status == STATUS_OK &&
        (!has_output || output_write_due(&simulation->output, clock, was_passed, error)) && clock_is_finished(clock) &&
        (!saves_at_end || save(simulation, error)))
        finish(simulation, error);
    if (error->status != STATUS_OK)
        record_failure(simulation, error);
    timer_leave(&simulation->team.timer, outer);
    return error->status == STATUS_OK;
}

bool recording_may_go_on(slurry_simulation *simulation) {
    Error *error = &simulation->outcome;
    const SavingVerdict verdict = saving_decide(&simulation->saving, &simulation->team);
    if (verdict == SAVING_GO_ON)
        return true;
    const Phase outer = enter_output(simulation);
    if (save(simulation, error) &&
        report(simulation, verdict == SAVING_SAVE ? REPORT_RUNNING : REPORT_STOPPED, NULL, error) &&
        verdict != SAVING_SAVE)
        error_set(error, STATUS_STOPPED, "stopped %s at step %lld, t = %g%s",
                  verdict == SAVING_STOP_FOR_TIME ? "ahead of the wall time" : "by a signal or request",
                  (long long)simulation->clock.steps, simulation->clock.last.end,
                  simulation->writes ? ", with a checkpoint. Run again with --resume to go on" : "");
    timer_leave(&simulation->team.timer, outer);
    return error->status == STATUS_OK;
}

bool recording_add_snapshot(slurry_simulation *simulation, Error *error) {
    const Phase outer = enter_output(simulation);
    simulation->is_saved = false; // a checkpoint counts the snapshots
    const bool is_written = output_add_snapshot(&simulation->output, &simulation->clock, error);
    timer_leave(&simulation->team.timer, outer);
    return is_written;
}

bool recording_add_checkpoint(slurry_simulation *simulation, Error *error) {
    const Phase outer = enter_output(simulation);
    const bool is_written = save(simulation, error) &&
                            (clock_is_finished(&simulation->clock) || report(simulation, REPORT_RUNNING, NULL, error));
    timer_leave(&simulation->team.timer, outer);
    return is_written;
}

void recording_abandon(slurry_simulation *simulation) {
    output_flush(&simulation->output, &(Error){0});
    report(simulation, REPORT_STOPPED, NULL, &(Error){0});
}
