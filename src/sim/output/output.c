#include "sim/output/output.h"

#include "core/memory.h"
#include "io/archive/reader.h"
#include "io/output/xdmf.h"
#include "particles/population.h"
#include "sim/output/surfaces.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// Rows are held back no longer than this, so that a file can be followed while the run goes on.
static const double FLUSH_SECONDS = 1;

bool output_watch(Output *output, Models models, const Model *fluid, Error *error) {
    output->models = models;
    output->fluid = fluid;
    output->monitors = monitors_create(models);
    return output_validate_fields(output->settings, output->subjects, models, error) &&
           averages_create(&output->averages, &output->settings->averages, output->team,
                           &output->subjects.fluid.scene->domain, models, fluid, error);
}

static Path inside(const Output *output, const char *name) {
    return path_format("%s/%s", output->folder, name);
}

// The CSV files are numbered as the probes are, with the history before them.
enum { HISTORY = -1 };

static int first_table(const Output *output) {
    return output->settings->history.enabled ? HISTORY : 0;
}

static Path table_name(const Output *output, int table) {
    return table == HISTORY ? path_format("history.csv")
                            : path_format("probes/%s.csv", output->settings->probes.names[table]);
}

// Without a fluid, only a case with mpm or pbf has probes.
static const Model *probed_model(const Output *output) {
    const Model *model = output->models.items;
    while (model != output->fluid && !(((const Population *)model->self)->soundable.cell[0] > 0))
        model++;
    return model;
}

// For the caller to free.
static char *table_header(const Output *output, int table) {
    Buffer header = {0};
    if (table != HISTORY) {
        probe_print_header(output_probe_at(output->settings, table), probed_model(output), &header);
        return header.bytes;
    }
    buffer_print(&header, "step,time,dt");
    monitors_print_names(&output->monitors, &header);
    return header.bytes;
}

void output_list_files(const Output *output, json_t *names) {
    const OutputSettings *settings = output->settings;
    const Named *obstacles = &output->subjects.fluid.scene->obstacles;
    for (int table = first_table(output); table < settings->probes.count; table++)
        json_array_append_new(names, json_string(table_name(output, table).text));
    for (int i = MAIN_SERIES; i < settings->streams.count; i++)
        series_list_indexes(output_series_at(settings, output->subjects, i), names);
    for (int i = 0; i < obstacles->count; i++)
        json_array_append_new(names, json_sprintf("%s.xdmf", obstacles->names[i]));
    averages_list_files(&settings->averages, output->subjects.fluid.settings->enabled, names);
}

static bool is_there(const Output *output, const char *name, Buffer *notes) {
    const bool exists = file_exists(inside(output, name).text);
    if (!exists)
        buffer_print(notes, "%s is not there, so it starts at this step\n", inside(output, name).text);
    return exists;
}

// A history may have been begun by a release with fewer monitors. A probe's columns are the case's to choose.
static void check_table(const Output *output, int table, Buffer *notes, Error *error) {
    const Path path = inside(output, table_name(output, table).text);
    char *header = table_header(output, table);
    const int shared = csv_shared_columns(path.text, header), wanted = csv_column_count(header);
    if (shared < 0 || (shared < wanted && table != HISTORY))
        error_set(error, STATUS_INPUT, "%s no longer has the columns that the run writes; move it aside", path.text);
    else if (shared < wanted)
        buffer_print(notes, "%s goes on with its own %d columns; move it aside to get all %d\n", path.text, shared,
                     wanted);
    free(header);
}

bool output_can_go_on(const Output *output, Buffer *notes, Error *error) {
    const OutputSettings *settings = output->settings;
    for (int table = first_table(output); table < settings->probes.count; table++)
        if (is_there(output, table_name(output, table).text, notes))
            check_table(output, table, notes, error);
    json_t *indexes = json_array();
    for (int i = settings->snapshots.enabled ? MAIN_SERIES : 0; i < settings->streams.count; i++)
        series_list_indexes(output_series_at(settings, output->subjects, i), indexes);
    for (size_t i = 0; i < json_array_size(indexes); i++)
        is_there(output, json_string_value(json_array_get(indexes, i)), notes);
    json_decref(indexes);
    return error->status == STATUS_OK;
}

static void open_tables(Output *output, Error *error) {
    const int probe_count = output->settings->probes.count;
    if (probe_count)
        file_make_folder(inside(output, "probes").text, error);
    for (int table = first_table(output); table < probe_count && error->status == STATUS_OK; table++) {
        char *header = table_header(output, table);
        csv_open(table == HISTORY ? &output->history : &output->probes[table],
                 inside(output, table_name(output, table).text).text, header, error);
        free(header);
    }
}

// Takes the frame of the present time out of the indexes, if they have one.
static void unlist_snapshot(const Output *output, double time, Error *error) {
    json_t *indexes = json_array();
    series_list_indexes(output_series_at(output->settings, output->subjects, MAIN_SERIES), indexes);
    for (size_t i = 0; i < json_array_size(indexes); i++) {
        const Path index = inside(output, json_string_value(json_array_get(indexes, i)));
        if (file_exists(index.text))
            xdmf_rewind(index.text, nextafter(time, -INFINITY), error);
    }
    json_decref(indexes);
}

// -1 if there is none to read.
static int64_t find_last_snapshot_step(const Output *output) {
    int64_t step = -1;
    if (output->team->rank == 0 && output->snapshot_count) {
        const Path path = snapshot_path(output->folder, output->snapshot_count - 1);
        Reader reader = reader_open(path.text);
        reader_get_attribute(&reader, ".", "step", H5T_NATIVE_INT64, &step);
        reader_close(&reader, &(Error){0});
    }
    MPI_Bcast(&step, 1, MPI_INT64_T, 0, output->team->comm);
    return step;
}

bool output_open(Output *output, int64_t saved_step, double time, Error *error) {
    output->synced_snapshots = output->snapshot_count;
    output->synced_step = saved_step;
    output->last_history_step = -1;
    output->last_snapshot_step = find_last_snapshot_step(output);
    output->probes = ALLOCATE(Csv, output->settings->probes.count);
    if (output->team->rank == 0)
        open_tables(output, error);
    // A snapshot that was added after the checkpoint, in the same step, has lost its file.
    if (output->team->rank == 0 && output->last_snapshot_step < saved_step)
        unlist_snapshot(output, time, error);
    // The files of the averages may be ahead of the checkpoint.
    return team_agree(output->team, error) && averages_write(&output->averages, output->folder, error);
}

void output_close(Output *output) {
    averages_destroy(&output->averages);
    monitors_destroy(&output->monitors);
    csv_destroy(&output->history);
    for (int i = 0; output->probes && i < output->settings->probes.count; i++)
        csv_destroy(&output->probes[i]);
    free(output->probes);
}

// The row is added even if measuring fails, so that it shows the failure.
static bool add_history_row(Output *output, const Clock *clock, Error *error) {
    output->last_history_step = clock->steps;
    if (!output->settings->history.enabled)
        return true;
    bool measured = true;
    for (const Model *model = output->models.items; model < output->models.items + output->models.count; model++)
        measured &= model->operations->measure(model->self, error);
    double *row = ALLOCATE(double, 3 + output->monitors.count);
    row[0] = (double)clock->steps;
    row[1] = clock->last.end;
    row[2] = clock->last.dt;
    monitors_read(&output->monitors, row + 3);
    if (output->team->rank == 0)
        csv_add_row(&output->history, row);
    free(row);
    return measured;
}

void output_flush(Output *output, Error *error) {
    csv_flush(&output->history, error);
    for (int i = 0; i < output->settings->probes.count; i++)
        csv_flush(&output->probes[i], error);
    output->flushed_at = timer_now();
}

static void sync_series(const Output *output, const char *kind, const Named *series, Error *error) {
    for (int i = 0; i < series->count; i++) {
        const Path folder = path_format("%s/%s/%s", output->folder, kind, series->names[i]);
        size_t count;
        int64_t *steps = file_list_numbered(folder.text, ".h5", &count, error);
        for (size_t n = 0; n < count && steps[n] >= output->synced_step; n++)
            file_sync(inside(output, series_file_name(kind, series->names[i], steps[n]).text).text, error);
        free(steps);
        file_sync(folder.text, error);
    }
    file_sync(inside(output, kind).text, error);
}

bool output_sync(Output *output, int64_t step, Error *error) {
    output_flush(output, error);
    for (; output->synced_snapshots < output->snapshot_count; output->synced_snapshots++)
        file_sync(snapshot_path(output->folder, output->synced_snapshots).text, error);
    sync_series(output, STREAM_FOLDER, &output->settings->streams, error);
    sync_series(output, SURFACE_FOLDER, &output->subjects.fluid.scene->obstacles, error);
    output->synced_step = step;
    json_t *names = json_pack("[ssss]", SNAPSHOT_FOLDER, AVERAGE_FOLDER, "probes", ".");
    output_list_files(output, names);
    for (size_t i = json_array_size(names); i-- > 0;)
        file_sync(inside(output, json_string_value(json_array_get(names, i))).text, error);
    json_decref(names);
    return error->status == STATUS_OK;
}

// With the obstacles as they stand.
static bool write_series(Output *output, int index, Path file, const Clock *clock, Error *field_error, Error *error) {
    const Snapshot moment = {output->folder, file.text, clock->steps, clock->last.end};
    return series_write(output_series_at(output->settings, output->subjects, index), output->models, output->team,
                        moment, field_error, error) &&
           surfaces_write(output->subjects.fluid.scene, output->fluid, output->team, &moment, error);
}

static bool write_snapshot(Output *output, const Clock *clock, Error *field_error, Error *error) {
    if (!write_series(output, MAIN_SERIES, snapshot_name(output->snapshot_count), clock, field_error, error))
        return false;
    output->snapshot_count++;
    output->last_snapshot_step = clock->steps;
    return true;
}

static bool is_due(Schedule schedule, const Clock *clock, bool was_passed) {
    return schedule_is_due(schedule, clock) && !(was_passed && schedule_recurs(schedule, clock));
}

static bool write_rows(Output *output, const Clock *clock, bool was_passed, bool must_flush, Error *error) {
    const OutputSettings *settings = output->settings;
    bool any_due = is_due(output_history_schedule(settings), clock, was_passed);
    if (any_due && !add_history_row(output, clock, error))
        return false;
    for (int i = 0; i < settings->probes.count; i++) {
        const ProbeSettings *probe = output_probe_at(settings, i);
        if (!is_due(output_probe_schedule(settings, probe), clock, was_passed))
            continue;
        any_due = true;
        if (!probe_sample(probe, output->subjects.fluid, probed_model(output), output->team, clock->last.end,
                          &output->probes[i], error))
            return false;
    }
    if (!any_due && !must_flush)
        return true;
    if (must_flush || timer_now() - output->flushed_at > FLUSH_SECONDS)
        output_flush(output, error);
    return team_agree(output->team, error);
}

static bool write_streams(Output *output, const Clock *clock, bool was_passed, Error *field_error, Error *error) {
    const OutputSettings *settings = output->settings;
    for (int i = 0; i < settings->streams.count; i++) {
        const SeriesSettings *stream = output_series_at(settings, output->subjects, i).settings;
        const char *name = settings->streams.names[i];
        if (is_due(output_stream_schedule(settings, stream), clock, was_passed) &&
            !write_series(output, i, series_file_name(STREAM_FOLDER, name, clock->steps), clock, field_error, error))
            return false;
    }
    return true;
}

bool output_write_due(Output *output, const Clock *clock, bool was_passed, Error *error) {
    const SeriesSettings *snapshots = &output->settings->snapshots;
    const bool snapshot_due = snapshots->enabled && is_due(snapshots->schedule, clock, was_passed) &&
                              output->last_snapshot_step != clock->steps;
    Error field_error = {0};
    if (!write_rows(output, clock, was_passed, snapshot_due || clock_is_finished(clock), error) ||
        (snapshot_due && !write_snapshot(output, clock, &field_error, error)) ||
        !write_streams(output, clock, was_passed, &field_error, error))
        return false;
    if (field_error.status != STATUS_OK)
        *error = field_error;
    return error->status == STATUS_OK && averages_sample(&output->averages, clock, false, error) &&
           (!snapshot_due || clock_is_finished(clock) || averages_write(&output->averages, output->folder, error));
}

bool output_add_snapshot(Output *output, const Clock *clock, Error *error) {
    const bool replaces = output->last_snapshot_step == clock->steps;
    if (output->team->rank == 0 && replaces) // a viewer can show only one frame for each time
        unlist_snapshot(output, clock->last.end, error);
    output_flush(output, error);
    if (!team_agree(output->team, error))
        return false;
    output->snapshot_count -= replaces;
    output->last_snapshot_step = -1; // should this one fail
    output->synced_snapshots -= output->synced_snapshots > output->snapshot_count;
    Error field_error = {0};
    if (write_snapshot(output, clock, &field_error, error))
        *error = field_error;
    return error->status == STATUS_OK;
}

bool output_finish(Output *output, const Clock *clock, Error *error) {
    if (!output->settings->averages.enabled)
        return true;
    if (averages_sample(&output->averages, clock, true, error) &&
        averages_write(&output->averages, output->folder, error) && output->team->rank == 0)
        output_sync(output, clock->steps, error);
    return team_agree(output->team, error);
}

void output_write_failure(Output *output, const Clock *clock, Error *failure) {
    Error ignored = {0}, error = {0}; // the first failure is the one to report
    if (failure->status == STATUS_NUMERICAL && output->last_history_step != clock->steps)
        add_history_row(output, clock, &(Error){0});
    output_flush(output, &ignored);
    if (failure->status != STATUS_NUMERICAL)
        return;
    if (output->last_snapshot_step == clock->steps || write_snapshot(output, clock, &(Error){0}, &error))
        error_append(failure, ". The snapshot %s/%s shows it", output->folder,
                     snapshot_name(output->snapshot_count - 1).text);
}
