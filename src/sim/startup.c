#include "sim/simulation.h"

#include "core/simd.h"
#include "io/archive/checkpoint.h"
#include "sim/resume.h"

#include <stdlib.h>
#include <string.h>

// The filled-in case comes first.
static json_t *list_files(const slurry_simulation *simulation) {
    json_t *files = json_pack("[ss]", folder_case_name(&simulation->folder), REPORT_FILE);
    output_list_files(&simulation->output, files);
    return files;
}

static Path case_path_in(const Folder *folder, const json_t *files) {
    const char *name = json_string_value(json_array_get(files, 0));
    return path_format("%s/%s", folder->path.text, name ? name : "case.yaml");
}

// Starting again replaces what the earlier attempt wrote, which another case may not do unasked.
static bool check_earlier_attempt(const slurry_simulation *simulation, Error *error) {
    const Folder *folder = &simulation->folder;
    const Path path = case_path_in(folder, json_object_get(folder->earlier, "files"));
    if (!folder->earlier || !file_exists(path.text))
        return true;
    size_t length;
    char *text = file_read(path.text, DOCUMENT_MAX_BYTES, &length, error);
    const bool same = text && resume_check_case(&simulation->source, text, path.text, error);
    free(text);
    return same;
}

static bool check_checkpoint_case(slurry_simulation *simulation, const char *checkpoint, Error *error) {
    char *text = checkpoint_read_case(&simulation->team, checkpoint, error);
    const bool same = text && resume_check_case(&simulation->source, text, checkpoint, error);
    free(text);
    return same;
}

static bool examine_folder(slurry_simulation *simulation, const slurry_output *output, CheckpointSearch *search,
                           Error *error) {
    Team *team = &simulation->team;
    Folder *folder = &simulation->folder;
    if (team->rank == 0)
        folder_visit(folder, error);
    if (!team_agree(team, error) || (output->resume && !checkpoint_search(team, folder->path.text, search, error)))
        return false;
    folder->use = search->path.text[0] ? FOLDER_CONTINUED
                  : output->resume     ? FOLDER_RETRIED
                  : output->overwrite  ? FOLDER_REPLACED
                                       : FOLDER_NEW;
    if (folder->use == FOLDER_CONTINUED && !check_checkpoint_case(simulation, search->path.text, error))
        return false;
    if (team->rank == 0) {
        folder->files = list_files(simulation);
        if (folder_check(folder, error) && folder->use == FOLDER_RETRIED)
            check_earlier_attempt(simulation, error);
    }
    return team_agree(team, error);
}

static bool create_models(slurry_simulation *simulation, Error *error) {
    const Case *source = &simulation->source;
    Team *team = &simulation->team;
    Ensemble *ensemble = &simulation->ensemble;
    return team_check_memory(team, "the case", case_bytes_per_rank(source), error) &&
           ensemble_create(ensemble, source, team, &simulation->notes, error) &&
           output_watch(&simulation->output, ensemble->models, ensemble->fluid, error) &&
           steadiness_create(&simulation->steadiness, source, team, ensemble->fluid, &simulation->state, error);
}

static bool find_initial(slurry_simulation *simulation, Path *file, Error *error) {
    if (!case_find_initial(&simulation->source, &simulation->team, file, &simulation->notes, error))
        return false;
    if (simulation->team.rank == 0 && file->text[0] && simulation->writes &&
        folder_would_remove(&simulation->folder, file->text))
        error_at_key(error, "initial.from", "the run would remove %s; choose another folder with -o", file->text);
    return team_agree(&simulation->team, error);
}

static bool begin(slurry_simulation *simulation, Error *error) {
    Path initial;
    return find_initial(simulation, &initial, error) && create_models(simulation, error) &&
           ensemble_start(&simulation->ensemble, &simulation->source, initial.text, &simulation->notes, error);
}

static bool restore(slurry_simulation *simulation, const CheckpointSearch *search, Error *error) {
    const Clock *clock = &simulation->clock;
    initial_count_sets(search->path.text, case_particles(&simulation->source), simulation->source.set_plans);
    if (!create_models(simulation, error) ||
        !checkpoint_restore(&simulation->team, search->path.text, &simulation->state, simulation->ensemble.models,
                            error) ||
        !resume_check_end(clock, error))
        return false;
    simulation->saved_step = simulation->recorded_step = clock->steps;
    simulation->is_saved = true;
    buffer_print(&simulation->notes, "%sresumed at step %lld, t = %g, from %s\n",
                 search->damaged_count ? search->damage.bytes : "", (long long)clock->steps, clock->last.end,
                 search->path.text);
    steadiness_judge(&simulation->steadiness, &simulation->clock);
    return averages_restore(&simulation->output.averages, search->path.text, clock->last.end, &simulation->notes,
                            error) &&
           ensemble_resume(&simulation->ensemble, clock->last.end, error);
}

// They stay for the user to look at, under names that no longer count as checkpoints.
static bool set_damaged_aside(const Folder *folder, const CheckpointSearch *search, Error *error) {
    for (size_t i = 0; i < search->damaged_count; i++) {
        const Path path = checkpoint_path(folder->path.text, search->damaged_steps[i]);
        if (!file_rename(path.text, path_format("%s" DAMAGED_ENDING, path.text).text, error))
            return false;
    }
    return true;
}

static bool prepare_folder(slurry_simulation *simulation, const CheckpointSearch *search, Error *error) {
    Folder *folder = &simulation->folder;
    if ((folder->use == FOLDER_CONTINUED && !output_can_go_on(&simulation->output, &simulation->notes, error)) ||
        !folder_claim(folder, error))
        return false;
    if (folder->has_no_locks)
        buffer_print(&simulation->notes, "this file system has no locks: let no second run write to the folder\n");
    if (folder->use != FOLDER_CONTINUED)
        return folder_clear(folder, error);
    return set_damaged_aside(folder, search, error) &&
           folder_rewind(folder, simulation->clock.steps, simulation->clock.last.end, simulation->output.snapshot_count,
                         error);
}

// The report comes first: it is what marks the other files as a run's.
static bool open_files(slurry_simulation *simulation, const slurry_output *output, const CheckpointSearch *search,
                       Error *error) {
    Team *team = &simulation->team;
    const Folder *folder = &simulation->folder;
    if (team->rank == 0 && prepare_folder(simulation, search, error))
        simulation->case_text = case_store(&simulation->source, folder->path.text, FILLED_CASE_HEADER, error);
    if (!team_agree(team, error))
        return false;
    size_t length = team->rank == 0 ? strlen(simulation->case_text) + 1 : 0;
    simulation->case_text = team_share(team, simulation->case_text, &length);
    simulation->report =
        report_create(&simulation->source, simulation->ensemble.models, output, folder, team, simulation->clock.steps);
    if (!report_write(&simulation->report, &simulation->clock, REPORT_RUNNING, NULL, error))
        return false;
    if (team->rank == 0)
        file_write(case_path_in(folder, folder->files).text, simulation->case_text, strlen(simulation->case_text),
                   error);
    return team_agree(team, error) &&
           output_open(&simulation->output, simulation->saved_step, simulation->clock.last.end, error);
}

static bool has_nothing_left_to_do(slurry_simulation *simulation) {
    const json_t *report = simulation->folder.earlier;
    const char *status = json_string_value(json_object_get(report, "status"));
    double is_done = simulation->folder.use == FOLDER_CONTINUED && clock_is_finished(&simulation->clock) &&
                     simulation->saved_at_end && status && strcmp(status, "finished") == 0 &&
                     json_integer_value(json_object_get(report, "steps")) == simulation->clock.steps;
    team_max(&simulation->team, &is_done, 1);
    simulation->is_left_alone = is_done > 0;
    if (simulation->is_left_alone)
        buffer_print(&simulation->notes, "the run is finished already; %s would extend it\n",
                     simulation->clock.is_steady ? "a smaller time.until_steady" : "a later time.end");
    return simulation->is_left_alone;
}

static void declare_state(slurry_simulation *simulation) {
    State *state = &simulation->state;
    clock_declare_state(&simulation->clock, state);
    state_add_number(state, &simulation->output.snapshot_count, NUMBER_SAVED | NUMBER_IS_COUNT, "snapshot_count");
    state_add_number(state, &simulation->saved_at_end, NUMBER_SAVED | NUMBER_IS_COUNT, "at_end");
}

static bool check_request(const slurry_simulation *simulation, const slurry_output *output, Error *error) {
    if (output->resume && output->overwrite)
        return error_set(error, STATUS_INPUT, "give --resume or --overwrite, not both");
    return !(output->wall_seconds > 0) || simulation->source.settings.checkpoint.enabled ||
           error_at_key(error, "checkpoint", "--wall-time needs checkpoints; --set checkpoint=null turns them on");
}

static bool start_without_files(slurry_simulation *simulation, Error *error) {
    if (!begin(simulation, error))
        return false;
    simulation->report = report_create(&simulation->source, simulation->ensemble.models, &(slurry_output){0},
                                       &simulation->folder, &simulation->team, 0);
    return true;
}

// A portable build has a library for each width, and each node loads its own. They round differently, and ranks that
// work out the same choice apart must reach the same one.
static bool check_vector_widths(Team *team, Error *error) {
    double bits[] = {-8 * SIMD_BYTES, 8 * SIMD_BYTES};
    team_max(team, bits, LENGTH(bits));
    return -bits[0] == bits[1] ||
           error_set(error, STATUS_INPUT,
                     "the ranks have vectors of %g and of %g bits; use nodes of one kind, or give every rank "
                     "GLIBC_TUNABLES=glibc.cpu.hwcaps=-%s",
                     -bits[0], bits[1], -bits[0] > 128 ? "AVX512F" : "AVX2");
}

bool simulation_start(slurry_simulation *simulation, const slurry_output *output, Error *error) {
    if (!check_vector_widths(&simulation->team, error))
        return false;
    const Case *source = &simulation->source;
    if (output)
        simulation->folder = (Folder){output->folder ? path_format("%s", output->folder) : folder_default(source->path),
                                      source->is_text ? "" : source->path, &source->inputs};
    simulation->output = (Output){&simulation->source.settings.output, case_subjects(&simulation->source),
                                  simulation->folder.path.text, &simulation->team};
    declare_state(simulation);
    if (!output)
        return start_without_files(simulation, error);

    CheckpointSearch search = {0};
    const bool started = check_request(simulation, output, error) &&
                         examine_folder(simulation, output, &search, error) &&
                         (search.path.text[0] ? restore(simulation, &search, error) : begin(simulation, error)) &&
                         (has_nothing_left_to_do(simulation) || open_files(simulation, output, &search, error));
    checkpoint_search_destroy(&search);
    return started;
}
