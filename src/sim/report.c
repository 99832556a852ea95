#include "sim/report.h"

#include "core/simd.h"
#include "io/archive/library.h"
#include "sim/summary.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

// Set aside at the start, so that a full disk can still be reported.
enum { SPARE_BYTES = 1 << 14 };

// Of the steps' time. A phase that the case has no use for takes less.
static const double LEAST_SHOWN_SHARE = 5e-4;

json_t *report_versions(void) {
    char mpi[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    MPI_Get_library_version(mpi, &length);
    mpi[strcspn(mpi, ",\n")] = '\0';
    return json_pack("{ss ss ss ss ss ss si}", "slurry", SLURRY_VERSION, "mpi", mpi, "petsc",
                     poisson_petsc_version().text, "hdf5", library_version().text, "fftw", poisson_fftw_version(),
                     "compiler", SLURRY_COMPILER, "vector_bits", 8 * SIMD_BYTES);
}

static Text processor_name(void) {
    Text name = {"unknown"};
    FILE *file = fopen("/proc/cpuinfo", "r");
    if (!file)
        return name;
    for (char line[256]; fgets(line, sizeof line, file) && sscanf(line, "model name : %200[^\n]", name.text) != 1;)
        continue;
    fclose(file);
    return name;
}

static json_t *describe_machine(void) {
    struct utsname system = {0};
    uname(&system);
    return json_pack("{ss ss ss si}", "host", system.nodename, "system",
                     text_format("%s %s %s", system.sysname, system.release, system.machine).text, "processor",
                     processor_name().text, "cores", (int)sysconf(_SC_NPROCESSORS_ONLN));
}

// Those that the earlier report lists, and that report's own in brief.
static json_t *earlier_segments(const Folder *folder) {
    static const char *const keys[] = {"status",           "first_step",   "steps",   "ranks",
                                       "seconds_per_step", "wall_seconds", "started", "command"};
    json_t *segments = json_array();
    if (folder->use != FOLDER_CONTINUED || !folder->earlier)
        return segments;
    json_t *last = json_object();
    for (int i = 0; i < LENGTH(keys); i++)
        json_object_set(last, keys[i], json_object_get(folder->earlier, keys[i]));
    json_array_extend(segments, json_object_get(folder->earlier, "earlier_segments"));
    json_array_append_new(segments, last);
    return segments;
}

Report report_create(const Case *source, Models models, const slurry_output *output, const Folder *folder, Team *team,
                     int64_t first_step) {
    json_t *command = json_array();
    for (int i = 0; i < output->command_length; i++) {
        json_t *word = json_string(output->command[i]); // JSON holds only UTF-8
        json_array_append_new(command, word ? word : json_null());
    }
    char started[32];
    strftime(started, sizeof started, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&(time_t){time(NULL)}, &(struct tm){0}));

    json_t *json = summary_of_plan(source);
    json_object_update_new(json, json_pack("{ss so so so sO? so}", "started", started, "command", command, "versions",
                                           report_versions(), "machine", describe_machine(), "files", folder->files,
                                           "earlier_segments", earlier_segments(folder)));
    return (Report){json, folder->path.text, team, source, first_step, .census = {team, models}};
}

void report_destroy(Report *report) {
    json_decref(report->json);
}

int64_t report_timed_steps(const Report *report, int64_t steps) {
    const int64_t untimed = report->first_step + report->source->settings.time.warm_up;
    return steps > untimed ? steps - untimed : 0;
}

void report_note_step(Report *report) {
    if (timer_is_stepping(&report->team->timer))
        census_take(&report->census);
}

static double total_seconds(const double seconds[PHASE_COUNT]) {
    double total = 0;
    for (Phase phase = 0; phase < PHASE_COUNT; phase++)
        total += seconds[phase];
    return total;
}

static double stepping_seconds(const double seconds[PHASE_COUNT]) {
    return total_seconds(seconds) - seconds[PHASE_SETUP] - seconds[PHASE_OUTPUT];
}

static double busy_seconds(const double seconds[PHASE_COUNT]) {
    return stepping_seconds(seconds) - seconds[PHASE_COMMUNICATION];
}

static double per_step(const Report *report, double total) {
    return report->timed_steps ? total / (double)report->timed_steps : 0;
}

static void gather_costs(Report *report) {
    Team *team = report->team;
    report->particles = census_settle(&report->census);
    timer_leave(&team->timer, team->timer.current);
    double peaks[] = {busy_seconds(team->timer.seconds), team->traffic.messages, team->traffic.bytes,
                      team->traffic.reductions};
    for (Phase phase = 0; phase < PHASE_COUNT; phase++)
        report->seconds[phase] = team->timer.seconds[phase] / team->size;
    report->peak_memory_bytes = memory_peak();
    team_sum(team, report->seconds, PHASE_COUNT);
    team_sum(team, &report->peak_memory_bytes, 1);
    team_max(team, peaks, LENGTH(peaks));
    report->most_busy_seconds = peaks[0];
    report->traffic = (Traffic){per_step(report, peaks[1]), per_step(report, peaks[2]), per_step(report, peaks[3])};
}

// JSON has no NaN, so a figure that is not known becomes null.
static json_t *describe_work(const Report *report) {
    const Case *source = report->source;
    double solves = 0, iterations = 0;
    for (int i = 0; i < report->census.models.count; i++) {
        solves += per_step(report, report->census.models.items[i].state->pressure_solves);
        iterations += per_step(report, report->census.models.items[i].state->pressure_iterations);
    }
    const double memory_traffic = source->settings.particles.count
                                      ? NAN
                                      : fluid_memory_traffic(case_fluid(source), &source->fluid_plan, iterations);
    return json_pack("{sI sf sf sI sf sf so? so so?}", "particles", (json_int_t)report->particles, "particle_steps",
                     report->census.particle_steps, "imbalance", census_imbalance(&report->census), "timed_steps",
                     (json_int_t)report->timed_steps, "pressure_solves_per_step", solves,
                     "pressure_iterations_per_step", iterations, "time_imbalance",
                     report->timed_steps ? json_real(report->most_busy_seconds / busy_seconds(report->seconds)) : NULL,
                     "traffic_per_step", summary_of_traffic(report->traffic), "memory_traffic_bytes_per_step",
                     json_real(memory_traffic));
}

static json_t *compose(const Report *report, const char *status, double time, const Error *failure) {
    json_t *phases = json_object();
    for (Phase phase = 0; phase < PHASE_COUNT; phase++)
        json_object_set_new(phases, phase_name(phase), json_real(report->seconds[phase]));
    json_t *json = json_pack(
        "{ss so* sI sI sf sf sf so sI}", "status", status, "error", failure ? json_string(failure->message) : NULL,
        "first_step", (json_int_t)report->first_step, "steps", (json_int_t)report->steps, "time", time,
        "seconds_per_step", per_step(report, stepping_seconds(report->seconds)), "wall_seconds",
        total_seconds(report->seconds), "phases", phases, "peak_memory_bytes", (json_int_t)report->peak_memory_bytes);
    json_object_update(json, report->json);
    return json;
}

bool report_write(Report *report, const Clock *clock, ReportStatus status, const Error *failure, Error *error) {
    static const char *const names[] = {[REPORT_RUNNING] = "running",
                                        [REPORT_FINISHED] = "finished",
                                        [REPORT_STOPPED] = "stopped",
                                        [REPORT_FAILED] = "failed"};
    report->steps = clock->steps;
    report->timed_steps = report_timed_steps(report, clock->steps);
    gather_costs(report);
    if (report->team->rank == 0 && report->folder[0]) {
        const Path path = path_format("%s/" REPORT_FILE, report->folder);
        json_t *json = compose(report, names[status], clock->last.end, failure);
        json_object_update_new(json, describe_work(report));
        if (!isnan(clock->settings->until_steady))
            json_object_update_new(json, json_pack("{sb so?}", "steady", clock->is_steady, "rate_of_change",
                                                   json_real(clock->rate_of_change)));
        char *text = json_dumps(json, JSON_INDENT(2));
        Buffer buffer = {0};
        buffer_print(&buffer, "%s\n", text);
        if (file_write(path.text, buffer.bytes, buffer.length, error) && status == REPORT_RUNNING)
            file_reserve(path_partial(path.text).text, (int64_t)buffer.length + SPARE_BYTES, error);
        free(buffer.bytes);
        free(text);
        json_decref(json);
    }
    return team_agree(report->team, error);
}

// Where there are both cells and particles, the particles answer for their own phases and the cells for the rest.
static Text describe_unit_costs(const Report *report) {
    const double *seconds = report->seconds, all = stepping_seconds(seconds);
    const double particle_steps = report->census.particle_steps;
    const bool has_cells = case_has_fluid(report->source);
    const double for_particles =
        has_cells ? seconds[PHASE_PARTICLES] + seconds[PHASE_NEIGHBOURS] + seconds[PHASE_COUPLING] : all;
    Text text = {""};
    if (has_cells)
        text_append(&text, ", or %.3g ns per cell",
                    1e9 * per_step(report, all - for_particles) /
                        lattice_cell_count(&report->source->fluid_plan.pressure.layout.lattice));
    if (particle_steps > 0)
        text_append(&text, "%s %.3g ns per particle", has_cells ? " and" : ", or",
                    1e9 * for_particles / particle_steps);
    return text;
}

void report_print_timings(const Report *report, FILE *stream) {
    const double total = total_seconds(report->seconds), step = per_step(report, stepping_seconds(report->seconds));
    fprintf(stream, "\n%-14s %10s %7s\n", "phase", "seconds", "share");
    for (Phase phase = 0; phase < PHASE_COUNT; phase++)
        if (report->seconds[phase] > LEAST_SHOWN_SHARE * busy_seconds(report->seconds))
            fprintf(stream, "%-14s %10.3f %6.1f%%\n", phase_name(phase), report->seconds[phase],
                    100 * report->seconds[phase] / total);
    fprintf(stream, "%-14s %10.3f\n\n", "total", total);
    if (report->timed_steps)
        fprintf(stream, "%lld steps at %.3g ms each%s; peak memory %s\n", (long long)report->timed_steps, 1e3 * step,
                describe_unit_costs(report).text, text_bytes(report->peak_memory_bytes).text);
}
