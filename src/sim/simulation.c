// The public interface: builds a simulation from a case and steps it.
#include "sim/simulation.h"

#include "io/archive/checkpoint.h"
#include "io/case/reference.h"
#include "sim/rehearsal.h"
#include "sim/summary.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static slurry_status publish(const Error *error, slurry_error *published) {
    if (error->status != STATUS_OK)
        snprintf(published->message, sizeof published->message, "%s", error->message);
    return (slurry_status)error->status;
}

static bool take_step(slurry_simulation *simulation, Error *error) {
    Ensemble *ensemble = &simulation->ensemble;
    const Step step = clock_advance(&simulation->clock, ensemble_stable_step(ensemble));
    if (!(step.end > step.start))
        return error_set(error, STATUS_NUMERICAL, "the step has shrunk to %.3g, too short to move the time on",
                         step.dt);
    steadiness_before_step(&simulation->steadiness, &simulation->clock);
    report_note_step(&simulation->report);
    return ensemble_advance(ensemble, step, error) &&
           steadiness_after_step(&simulation->steadiness, &simulation->clock, error);
}

// The output up to here reaches the disk first, so that no checkpoint is ahead of it.
static bool save(slurry_simulation *simulation, Error *error) {
    Team *team = &simulation->team;
    const Clock *clock = &simulation->clock;
    const char *folder = simulation->folder.path.text;
    if (simulation->saved_step == clock->steps && simulation->saved_at_end == clock_is_finished(clock))
        return true;
    const double began = timer_now();
    simulation->saved_at_end = clock_is_finished(clock);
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
    if (team->rank == 0)
        saving_prune(&simulation->saving, folder, error);
    saving_record(&simulation->saving, began);
    return team_agree(team, error);
}

static bool report(slurry_simulation *simulation, ReportStatus status, const Error *failure, Error *error) {
    return report_write(&simulation->report, &simulation->clock, status, failure, error);
}

static bool finish(slurry_simulation *simulation, Error *error) {
    return output_finish(&simulation->output, &simulation->clock, error) &&
           report(simulation, REPORT_FINISHED, NULL, error);
}

// Writes what is due in the present state or, after a failure, what shows it.
static void record(slurry_simulation *simulation, Error *error) {
    const Clock *clock = &simulation->clock;
    const Phase outer = simulation->team.timer.current;
    timer_leave(&simulation->team.timer, PHASE_OUTPUT);
    // An earlier checkpoint as the newest would lead a later --resume to remove the output past it.
    const bool saves_at_end = simulation->source.settings.checkpoint.enabled || simulation->saved_step >= 0;
    if (error->status == STATUS_OK &&
        output_write_due(&simulation->output, clock, simulation->saved_step == clock->steps, error) &&
        clock_is_finished(clock) && (!saves_at_end || save(simulation, error)))
        finish(simulation, error);
    if (error->status != STATUS_OK) {
        document_locate(simulation->source.root, error);
        error_prefix(error, "step %lld, t = %g: ", (long long)clock->steps, clock->last.end);
        output_write_failure(&simulation->output, clock, error);
        report(simulation, REPORT_FAILED, error, &(Error){0});
    }
    timer_leave(&simulation->team.timer, outer);
}

// Writes a checkpoint if one is due. Returns false if the run stops here, or that fails.
static bool may_go_on(slurry_simulation *simulation, Error *error) {
    const SavingVerdict verdict = saving_decide(&simulation->saving, &simulation->team);
    if (verdict == SAVING_GO_ON)
        return true;
    const Phase outer = simulation->team.timer.current;
    timer_leave(&simulation->team.timer, PHASE_OUTPUT);
    if (save(simulation, error) &&
        report(simulation, verdict == SAVING_SAVE ? REPORT_RUNNING : REPORT_STOPPED, NULL, error) &&
        verdict != SAVING_SAVE)
        error_set(error, STATUS_STOPPED,
                  "stopped %s at step %lld, t = %g, with a checkpoint. Run again with --resume to go on",
                  verdict == SAVING_STOP_FOR_TIME ? "ahead of the wall time" : "by a signal",
                  (long long)simulation->clock.steps, simulation->clock.last.end);
    timer_leave(&simulation->team.timer, outer);
    return error->status == STATUS_OK;
}

slurry_status slurry_step(slurry_simulation *simulation, slurry_error *error) {
    Error *outcome = &simulation->outcome;
    if (outcome->status != STATUS_OK || clock_is_finished(&simulation->clock))
        return publish(outcome, error);
    const bool is_timed = report_timed_steps(&simulation->report, simulation->clock.steps + 1) > 0;
    timer_leave(&simulation->team.timer, is_timed ? PHASE_OTHER : PHASE_SETUP);
    if (may_go_on(simulation, outcome))
        take_step(simulation, outcome);
    if (outcome->status != STATUS_STOPPED)
        record(simulation, outcome);
    return publish(outcome, error);
}

void slurry_request_stop(slurry_simulation *simulation) {
    simulation->saving.stop_requested = true;
}

// A resumed state has been recorded, except as the last one, and a kill may have come before the final report.
static void record_first_state(slurry_simulation *simulation, Error *error) {
    if (!simulation->report.json)
        return;
    if (simulation->saved_at_end && clock_is_finished(&simulation->clock))
        finish(simulation, error);
    else if (simulation->saved_step < 0 || clock_is_finished(&simulation->clock))
        record(simulation, error);
}

slurry_status slurry_create(MPI_Comm comm, const slurry_case *source, const slurry_output *output,
                            slurry_simulation **created, slurry_error *published) {
    slurry_simulation *simulation = *created = ALLOCATE(slurry_simulation, 1);
    Team *team = &simulation->team;
    Error error = {0};
    *team = team_create(comm);
    simulation->saving = saving_start(&simulation->source.settings.checkpoint, output->wall_seconds);
    simulation->saved_step = -1;
    simulation->clock = (Clock){.settings = &simulation->source.settings.time, .rate_of_change = INFINITY};
    if (case_load(&simulation->source, team, source, team->size, &error)) {
        simulation->folder = (Folder){output->folder ? path_format("%s", output->folder) : folder_default(source->path),
                                      simulation->source.path};
        if (simulation_start(simulation, output, &error))
            record_first_state(simulation, &error);
    }
    if (error.status != STATUS_OK) {
        document_locate(simulation->source.root, &error);
        slurry_destroy(simulation);
        *created = NULL;
    }
    return publish(&error, published);
}

void slurry_destroy(slurry_simulation *simulation) {
    if (!simulation)
        return;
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

slurry_progress slurry_get_progress(const slurry_simulation *simulation) {
    const Clock *clock = &simulation->clock;
    return (slurry_progress){clock->steps, clock->last.end, clock->last.dt, clock_fraction(clock),
                             clock_is_finished(clock)};
}

static bool check_particle_files(const Case *loaded, Team *team, Error *error) {
    if (team->rank == 0)
        particles_check_files(case_particles(loaded), error);
    return team_agree(team, error);
}

slurry_status slurry_check(MPI_Comm comm, const slurry_case *source, int ranks, bool as_json, FILE *stream,
                           slurry_error *published) {
    Team team = team_create(comm);
    Case loaded;
    Error error = {0};
    Buffer notes = {0};
    Path initial;
    bool is_too_large = false;
    if (!case_load(&loaded, &team, source, ranks, &error) || !check_particle_files(&loaded, &team, &error) ||
        !case_find_initial(&loaded, &team, &initial, &notes, &error) ||
        !rehearsal_check(&loaded, &team, initial.text, &is_too_large, &error))
        document_locate(loaded.root, &error);
    else if (team.rank == 0)
        (as_json ? summary_print_json : summary_print)(&loaded, stream);
    if (is_too_large && !as_json)
        fprintf(stream,
                "note      too large to start here; a run with --set time.steps=0 checks its first state too\n");
    free(notes.bytes);
    case_destroy(&loaded);
    team_destroy(&team);
    return publish(&error, published);
}

void slurry_print_summary(const slurry_simulation *simulation, FILE *stream) {
    summary_print(&simulation->source, stream);
    for (const char *line = simulation->notes.bytes; line && *line; line = strchr(line, '\n') + 1)
        fprintf(stream, "note      %.*s\n", (int)strcspn(line, "\n"), line);
    fprintf(stream, "output    %s\n", simulation->folder.path.text);
}

static void print_outcome(const slurry_simulation *simulation, FILE *stream) {
    const Clock *clock = &simulation->clock;
    const Averages *averages = &simulation->output.averages;
    if (!isnan(clock->settings->until_steady))
        fprintf(stream, "The flow %s at t = %g%s\n", clock->is_steady ? "is steady" : "was not yet found steady",
                clock->last.end,
                isinf(clock->rate_of_change)
                    ? ""
                    : text_format(": it changes by %.2g of its scale per unit time", clock->rate_of_change).text);
    if (averages->samples)
        fprintf(stream, "The averages cover t = %g to %g, in %lld samples\n", averages->since, averages->until,
                (long long)averages->samples);
    else if (averages->settings->enabled)
        fprintf(stream, "There are no averages yet: they start at t = %g\n", averages->since);
}

static void print_indexes(const slurry_simulation *simulation, FILE *stream) {
    json_t *names = json_array();
    series_list_indexes((Series){&simulation->output.settings->snapshots, NULL, simulation->output.subjects}, names);
    const size_t count = json_array_size(names);
    for (size_t i = 0; i < count; i++)
        fprintf(stream, "%s%s/%s",
                i == 0          ? "; open "
                : i + 1 < count ? ", "
                                : " and ",
                simulation->folder.path.text, json_string_value(json_array_get(names, i)));
    fprintf(stream, " in ParaView");
    json_decref(names);
}

void slurry_print_timings(const slurry_simulation *simulation, FILE *stream) {
    const char *folder = simulation->folder.path.text;
    if (simulation->report.json)
        report_print_timings(&simulation->report, stream);
    print_outcome(simulation, stream);
    fprintf(stream, "Results are in %s", folder);
    if (simulation->output.snapshot_count)
        print_indexes(simulation, stream);
    fputc('\n', stream);
}

slurry_status slurry_print_keys(const char *section, slurry_keys_style style, FILE *stream, slurry_error *published) {
    static const ReferenceStyle styles[] = {[SLURRY_KEYS_TEXT] = REFERENCE_TEXT,
                                            [SLURRY_KEYS_MARKDOWN] = REFERENCE_MARKDOWN,
                                            [SLURRY_KEYS_JSON_SCHEMA] = REFERENCE_JSON_SCHEMA};
    Error error = {0};
    reference_print(stream, CASE_OPTIONS, section, styles[style], &error);
    return publish(&error, published);
}

void slurry_print_version(FILE *stream) {
    json_t *versions = report_versions(), *value;
    const char *name;
    json_object_foreach(versions, name, value) {
        if (json_is_string(value))
            fprintf(stream, "%-12s %s\n", name, json_string_value(value));
        else
            fprintf(stream, "%-12s %lld\n", name, (long long)json_integer_value(value));
    }
    fprintf(stream, "%-12s %s\n", "precision", REAL_NAME);
    json_decref(versions);
}
