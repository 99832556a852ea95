#include "sim/output.h"

#include "core/memory.h"
#include "grid/fluid.h"
#include "io/output/snapshot.h"

#include <math.h>
#include <stdlib.h>

enum { FLOAT_PRECISION, DOUBLE_PRECISION };

// Rows are held back no longer than this, so that a file can be followed while the run goes on.
static const double FLUSH_SECONDS = 1;

static const char *precision_name(int index) {
    static const char *const names[] = {[FLOAT_PRECISION] = "single", [DOUBLE_PRECISION] = "double", NULL};
    return names[index];
}

static const Option SNAPSHOT_OPTIONS[] = {
    SCHEDULE_OPTIONS(offsetof(SnapshotSettings, schedule), NULL),
    {"fields", OPTION_CHOICES, offsetof(SnapshotSettings, fields), "[velocity, pressure]", .choice = fluid_field_name,
     .help = "The fields to store."},
    {"precision", OPTION_CHOICE, offsetof(SnapshotSettings, precision), "single", .choice = precision_name,
     .help = "Of the stored fields. Coordinates are always double."},
    {0},
};

static const Option HISTORY_OPTIONS[] = {SCHEDULE_OPTIONS(offsetof(HistorySettings, schedule), "10"), {0}};

const Option OUTPUT_OPTIONS[] = {
    {"snapshots", OPTION_SECTION, offsetof(OutputSettings, snapshots), .may_be_none = true, .table = SNAPSHOT_OPTIONS,
     .help = "Whole fields for ParaView. The first and last states are always written."},
    {"history", OPTION_SECTION, offsetof(OutputSettings, history), .may_be_none = true, .table = HISTORY_OPTIONS,
     .help = "The monitors in history.csv."},
    {"probes", OPTION_NAMED, offsetof(OutputSettings, probes), .table = PROBE_OPTIONS,
     .item_size = sizeof(ProbeSettings),
     .help =
         "Velocity and pressure in probes/NAME.csv. By default points go with the history, lines with the snapshots."},
    {0},
};

static const ProbeSettings *probe_at(const OutputSettings *settings, int index) {
    return (const ProbeSettings *)settings->probes.items + index;
}

bool output_validate(const OutputSettings *settings, const Domain *domain, Error *error) {
    if (settings->snapshots.enabled && !settings->snapshots.fields)
        return error_at_key(error, "output.snapshots.fields", "name at least one field, or say `snapshots: none`");
    for (int i = 0; i < settings->probes.count; i++)
        if (!probe_validate(probe_at(settings, i), settings->probes.names[i], domain, error))
            return false;
    return true;
}

static const Schedule FIRST_AND_LAST = {NAN, -1};

static Schedule history_schedule(const OutputSettings *settings) {
    return settings->history.enabled ? settings->history.schedule : FIRST_AND_LAST;
}

static Schedule probe_schedule(const OutputSettings *settings, const ProbeSettings *probe) {
    if (schedule_is_set(probe->schedule))
        return probe->schedule;
    if (probe->points.count)
        return history_schedule(settings);
    return settings->snapshots.enabled ? settings->snapshots.schedule : FIRST_AND_LAST;
}

enum { HISTORY_FILE, INDEX_FILE, FIRST_PROBE_FILE };

bool output_file_name(const OutputSettings *settings, const char *model_name, int index, Path *name) {
    if (index >= FIRST_PROBE_FILE + settings->probes.count)
        return false;
    *name = index == HISTORY_FILE ? path_format("%s", settings->history.enabled ? "history.csv" : "")
            : index == INDEX_FILE ? path_format("%s.xdmf", model_name)
                                  : path_format("probes/%s.csv", settings->probes.names[index - FIRST_PROBE_FILE]);
    return true;
}

// For the caller to free.
static char *header_of(const Model *model, int file) {
    const State *state = model->state;
    Buffer header = {0};
    if (file != HISTORY_FILE) {
        probe_print_header(model, &header);
        return header.bytes;
    }
    buffer_print(&header, "step,time,dt");
    for (const Number *number = state->numbers; number < state->numbers + state->number_count; number++)
        if (number->flags & NUMBER_MONITORED)
            buffer_print(&header, ",%s", number->name);
    return header.bytes;
}

bool output_can_go_on(const OutputSettings *settings, const char *folder, const Model *model, Buffer *notes,
                      Error *error) {
    Path name;
    for (int file = 0; output_file_name(settings, model->name, file, &name); file++) {
        const Path path = path_format("%s/%s", folder, name.text);
        char *header = header_of(model, file);
        if (!file_exists(path.text) && (file != INDEX_FILE || settings->snapshots.enabled))
            buffer_print(notes, "%s is not there, so it starts at this step\n", path.text);
        else if (name.text[0] && file != INDEX_FILE && !file_starts_with(path.text, header))
            error_set(error, STATUS_INPUT, "%s no longer has the columns that the run writes; move it aside",
                      path.text);
        free(header);
    }
    return error->status == STATUS_OK;
}

static bool open_files(Output *output, Error *error) {
    const OutputSettings *settings = output->settings;
    if (settings->snapshots.enabled)
        file_make_folder(path_format("%s/" SNAPSHOT_FOLDER, output->folder).text, error);
    if (settings->probes.count)
        file_make_folder(path_format("%s/probes", output->folder).text, error);
    Path name;
    for (int file = 0; error->status == STATUS_OK && output_file_name(settings, output->model->name, file, &name);
         file++) {
        if (!name.text[0] || file == INDEX_FILE)
            continue;
        char *header = header_of(output->model, file);
        csv_open(file == HISTORY_FILE ? &output->history : &output->probes[file - FIRST_PROBE_FILE],
                 path_format("%s/%s", output->folder, name.text).text, header, error);
        free(header);
    }
    return error->status == STATUS_OK;
}

bool output_open(Output *output, const OutputSettings *settings, const char *folder, Team *team, const Model *model,
                 Error *error) {
    *output = (Output){settings,
                       folder,
                       team,
                       model,
                       .snapshot_count = output->snapshot_count,
                       .synced_snapshots = output->snapshot_count,
                       .last_snapshot_step = -1,
                       .last_history_step = -1,
                       .probes = ALLOCATE(Csv, settings->probes.count)};
    if (team->rank == 0)
        open_files(output, error);
    return team_agree(team, error);
}

void output_close(Output *output) {
    csv_destroy(&output->history);
    for (int i = 0; output->probes && i < output->settings->probes.count; i++)
        csv_destroy(&output->probes[i]);
    free(output->probes);
}

static void add_history_row(Output *output, const Clock *clock) {
    const State *state = output->model->state;
    output->last_history_step = clock->steps;
    if (output->team->rank != 0 || !output->settings->history.enabled)
        return;
    double *row = ALLOCATE(double, 3 + state->number_count);
    int count = 0;
    row[count++] = (double)clock->steps;
    row[count++] = clock->last.end;
    row[count++] = clock->last.dt;
    for (const Number *number = state->numbers; number < state->numbers + state->number_count; number++)
        if (number->flags & NUMBER_MONITORED)
            row[count++] = *(const double *)number->value;
    csv_add_row(&output->history, row, count);
    free(row);
}

// Local. Ranks other than the first hold no rows.
static void flush_rows(Output *output, Error *error) {
    csv_flush(&output->history, error);
    for (int i = 0; i < output->settings->probes.count; i++)
        csv_flush(&output->probes[i], error);
    output->flushed_at = timer_now();
}

bool output_sync(Output *output, Error *error) {
    flush_rows(output, error);
    for (; output->synced_snapshots < output->snapshot_count; output->synced_snapshots++)
        file_sync(snapshot_path(output->folder, output->synced_snapshots).text, error);
    Path name;
    for (int i = 0; output_file_name(output->settings, output->model->name, i, &name); i++)
        file_sync(path_format("%s/%s", output->folder, name.text).text, error);
    static const char *const folders[] = {SNAPSHOT_FOLDER, "probes", "."};
    for (int i = 0; i < LENGTH(folders); i++)
        file_sync(path_format("%s/%s", output->folder, folders[i]).text, error);
    return error->status == STATUS_OK;
}

static bool write_snapshot(Output *output, const Clock *clock, Error *field_error, Error *error) {
    const SnapshotSettings *settings = &output->settings->snapshots;
    const State *state = output->model->state;
    Snapshot snapshot = {.folder = output->folder,
                         .number = output->snapshot_count,
                         .step = clock->steps,
                         .time = clock->last.end,
                         .value_bytes = settings->precision == DOUBLE_PRECISION ? sizeof(double) : sizeof(float),
                         .model = output->model,
                         .fields = ALLOCATE(const Field *, state->field_count)};
    for (size_t i = 0; i < state->field_count; i++)
        if (settings->enabled ? i < CHAR_BIT * sizeof settings->fields && settings->fields >> i & 1
                              : state->fields[i].flags & FIELD_PROBED)
            snapshot.fields[snapshot.field_count++] = &state->fields[i];

    if (output->team->rank == 0 && !settings->enabled)
        file_make_folder(path_format("%s/" SNAPSHOT_FOLDER, output->folder).text, error);
    if (snapshot_write(output->team, &snapshot, field_error, error)) {
        output->snapshot_count++;
        output->last_snapshot_step = clock->steps;
        // ParaView aborts on an index that names a missing file, so the index comes second.
        if (output->team->rank == 0)
            xdmf_append(&snapshot, error);
    }
    free(snapshot.fields);
    return team_agree(output->team, error);
}

static bool is_due(Schedule schedule, const Clock *clock, bool was_passed) {
    return schedule_is_due(schedule, clock) && !(was_passed && schedule_recurs(schedule, clock));
}

bool output_write_due(Output *output, const Clock *clock, bool was_passed, Error *error) {
    const OutputSettings *settings = output->settings;
    const bool history_due = is_due(history_schedule(settings), clock, was_passed);
    const bool snapshot_due = settings->snapshots.enabled && is_due(settings->snapshots.schedule, clock, was_passed);
    bool any_due = history_due || snapshot_due;
    if (history_due)
        add_history_row(output, clock);
    for (int i = 0; i < settings->probes.count; i++) {
        const ProbeSettings *probe = probe_at(settings, i);
        if (!is_due(probe_schedule(settings, probe), clock, was_passed))
            continue;
        any_due = true;
        if (!probe_sample(probe, output->model, output->team, clock->last.end, &output->probes[i], error))
            return false;
    }
    if (!any_due)
        return true;
    if (snapshot_due || clock_is_finished(clock) || timer_now() - output->flushed_at > FLUSH_SECONDS)
        flush_rows(output, error);
    Error field_error = {0};
    if (!team_agree(output->team, error) || (snapshot_due && !write_snapshot(output, clock, &field_error, error)))
        return false;
    *error = field_error;
    return error->status == STATUS_OK;
}

void output_write_failure(Output *output, const Clock *clock, Error *failure) {
    Error ignored = {0}, error = {0}; // the first failure is the one to report
    if (failure->status == STATUS_NUMERICAL && output->last_history_step != clock->steps)
        add_history_row(output, clock);
    flush_rows(output, &ignored);
    if (failure->status != STATUS_NUMERICAL)
        return;
    if (output->last_snapshot_step == clock->steps || write_snapshot(output, clock, &ignored, &error))
        error_append(failure, ". The snapshot %s/%s shows it", output->folder,
                     snapshot_name(output->snapshot_count - 1).text);
}
