// The public interface: builds a simulation from a case and steps it.
#include "slurry.h"

#include "io/case/reference.h"
#include "sim/case.h"
#include "sim/folder.h"
#include "sim/report.h"
#include "sim/summary.h"

#include <stdlib.h>

struct slurry_simulation {
    Team team;
    Case source;
    Path folder;
    Model model;
    Text note; // from setting the model up
    Clock clock;
    Output output;
    Report report;
    Error failure;
};

static slurry_status publish(const Error *error, slurry_error *published) {
    if (error->status != STATUS_OK)
        snprintf(published->message, sizeof published->message, "%s", error->message);
    return (slurry_status)error->status;
}

static bool take_step(slurry_simulation *simulation, Error *error) {
    const Model *model = &simulation->model;
    const Step step = clock_advance(&simulation->clock, model->operations->stable_step(model->self));
    if (!(step.end > step.start))
        return error_set(error, STATUS_NUMERICAL, "the step has shrunk to %.3g, too short to move the time on",
                         step.dt);
    return model->operations->advance(model->self, step, error);
}

// Writes what is due after a step or, if it failed, what shows the failure.
static void record(slurry_simulation *simulation, Error *error) {
    const Clock *clock = &simulation->clock;
    const Phase outer = simulation->team.timer.current;
    timer_leave(&simulation->team.timer, PHASE_OUTPUT);
    const bool well = error->status == STATUS_OK && output_write_due(&simulation->output, clock, error);
    if (well && clock_is_finished(clock))
        report_write(&simulation->report, &simulation->model, clock, NULL, error);
    if (!well) {
        document_locate(simulation->source.root, error);
        error_prefix(error, "step %lld, t = %g: ", (long long)clock->steps, clock->last.end);
        output_write_failure(&simulation->output, clock, error);
        report_write(&simulation->report, &simulation->model, clock, error, &(Error){0});
    }
    timer_leave(&simulation->team.timer, outer);
}

slurry_status slurry_step(slurry_simulation *simulation, slurry_error *error) {
    if (simulation->failure.status == STATUS_OK && !clock_is_finished(&simulation->clock)) {
        const bool is_timed = simulation->clock.steps >= simulation->source.settings.time.warm_up;
        timer_leave(&simulation->team.timer, is_timed ? PHASE_OTHER : PHASE_SETUP);
        take_step(simulation, &simulation->failure);
        record(simulation, &simulation->failure);
    }
    return publish(&simulation->failure, error);
}

// The files that the run will write, relative to its folder. The filled-in case comes first.
static json_t *list_files(const slurry_simulation *simulation) {
    const char *case_name = folder_case_name(simulation->folder.text, simulation->source.path);
    json_t *files = json_pack("[ss]", case_name, REPORT_FILE);
    Path name;
    for (int i = 0; output_file_name(&simulation->source.settings.output, FLUID_NAME, i, &name); i++)
        if (name.text[0])
            json_array_append_new(files, json_string(name.text));
    return files;
}

static bool write_filled_case(const slurry_simulation *simulation, const char *name, Error *error) {
    Buffer text = {0};
    buffer_print(&text, "%s", FILLED_CASE_HEADER);
    document_emit(simulation->source.root, &text);
    const bool written =
        file_write(path_format("%s/%s", simulation->folder.text, name).text, text.bytes, text.length, error);
    free(text.bytes);
    return written;
}

// Everything that can refuse the run comes before anything on disk is touched.
static bool build(slurry_simulation *simulation, const json_t *files, bool overwrite, Error *error) {
    Team *team = &simulation->team;
    const Case *source = &simulation->source;
    const char *folder = simulation->folder.text;
    if (team->rank == 0)
        folder_check(folder, files, source->path, overwrite, error);
    if (!team_agree(team, error) || !team_check_memory(team, "the case", case_bytes_per_rank(source), error) ||
        !fluid_create(case_fluid(source), &source->fluid_plan, team, &simulation->model, &simulation->note, error))
        return false;

    if (team->rank == 0 && folder_prepare(folder, source->path, error))
        write_filled_case(simulation, json_string_value(json_array_get(files, 0)), error);
    return team_agree(team, error) &&
           report_write(&simulation->report, &simulation->model, &simulation->clock, NULL, error) &&
           output_open(&simulation->output, &source->settings.output, folder, team, &simulation->model, error);
}

slurry_status slurry_create(MPI_Comm comm, const slurry_case *source, const slurry_output *output,
                            slurry_simulation **created, slurry_error *published) {
    slurry_simulation *simulation = *created = ALLOCATE(slurry_simulation, 1);
    Team *team = &simulation->team;
    Error error = {0};
    *team = team_create(comm);
    simulation->folder = output->folder ? path_format("%s", output->folder) : folder_default(source->path);
    simulation->clock = (Clock){.settings = &simulation->source.settings.time};
    if (case_load(&simulation->source, team, source, team->size, &error)) {
        json_t *files = list_files(simulation);
        simulation->report = report_create(&simulation->source, output, files, simulation->folder.text, team);
        if (build(simulation, files, output->overwrite, &error))
            record(simulation, &error);
        json_decref(files);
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
    report_destroy(&simulation->report);
    if (simulation->model.self)
        simulation->model.operations->destroy(simulation->model.self);
    case_destroy(&simulation->source);
    team_destroy(&simulation->team);
    free(simulation);
}

slurry_progress slurry_get_progress(const slurry_simulation *simulation) {
    const Clock *clock = &simulation->clock;
    return (slurry_progress){clock->steps, clock->last.end, clock->last.dt, clock_fraction(clock),
                             clock_is_finished(clock)};
}

slurry_status slurry_check(MPI_Comm comm, const slurry_case *source, int ranks, bool as_json, FILE *stream,
                           slurry_error *published) {
    Team team = team_create(comm);
    Case loaded;
    Error error = {0};
    if (!case_load(&loaded, &team, source, ranks, &error))
        document_locate(loaded.root, &error);
    else if (team.rank == 0)
        (as_json ? summary_print_json : summary_print)(&loaded, stream);
    case_destroy(&loaded);
    team_destroy(&team);
    return publish(&error, published);
}

void slurry_print_summary(const slurry_simulation *simulation, FILE *stream) {
    summary_print(&simulation->source, stream);
    if (simulation->note.text[0])
        fprintf(stream, "note      %s\n", simulation->note.text);
    fprintf(stream, "output    %s\n", simulation->folder.text);
}

void slurry_print_timings(const slurry_simulation *simulation, FILE *stream) {
    report_print_timings(&simulation->report, stream);
    fprintf(stream, "Results are in %s", simulation->folder.text);
    if (simulation->output.snapshot_count)
        fprintf(stream, "; open %s/%s.xdmf in ParaView", simulation->folder.text, simulation->model.name);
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
