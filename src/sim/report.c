#include "sim/report.h"

#include "core/simd.h"
#include "io/output/snapshot.h"
#include "sim/folder.h"

#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

// Set aside at the start, so that a full disk can still be reported.
enum { SPARE_BYTES = 1 << 14 };

json_t *report_versions(void) {
    char mpi[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    MPI_Get_library_version(mpi, &length);
    mpi[strcspn(mpi, ",\n")] = '\0';
    return json_pack("{ss ss ss ss ss ss si}", "slurry", SLURRY_VERSION, "mpi", mpi, "petsc",
                     poisson_petsc_version().text, "hdf5", snapshot_library_version().text, "fftw",
                     poisson_fftw_version(), "compiler", SLURRY_COMPILER, "vector_bits", 8 * SIMD_BYTES);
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

static json_t *per_axis(const int64_t values[3], int dim) {
    json_t *list = json_array();
    for (int axis = 0; axis < dim; axis++)
        json_array_append_new(list, json_integer(values[axis]));
    return list;
}

Report report_create(const Case *source, const slurry_output *output, json_t *files, const char *folder, Team *team) {
    const FluidPlan *plan = &source->fluid_plan;
    const Layout *layout = &plan->pressure.layout;
    const Lattice *lattice = &layout->lattice;
    json_t *command = json_array();
    for (int i = 0; i < output->command_length; i++) {
        json_t *word = json_string(output->command[i]); // JSON holds only UTF-8
        json_array_append_new(command, word ? word : json_null());
    }
    char started[32];
    strftime(started, sizeof started, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&(time_t){time(NULL)}, &(struct tm){0}));

    json_t *json =
        json_pack("{si ss sI si sf so so ss ss ss so so so sO}", "ranks", team->size, "precision", REAL_NAME, "cells",
                  (json_int_t)box_volume(lattice_box(lattice)), "particles", 0, "imbalance", 1.0, "grid",
                  per_axis(lattice->cells, lattice->dim), "layout", per_axis(layout->parts, lattice->dim), "integrator",
                  plan->integrator, "pressure_solver", plan->pressure.method, "started", started, "command", command,
                  "versions", report_versions(), "machine", describe_machine(), "files", files);
    return (Report){.json = json, .folder = folder, .team = team, .cells = lattice_cell_count(lattice)};
}

void report_destroy(Report *report) {
    json_decref(report->json);
}

static double total_seconds(const Report *report) {
    double total = 0;
    for (Phase phase = 0; phase < PHASE_COUNT; phase++)
        total += report->seconds[phase];
    return total;
}

static double seconds_per_step(const Report *report) {
    const double stepping = total_seconds(report) - report->seconds[PHASE_SETUP] - report->seconds[PHASE_OUTPUT];
    return report->steps ? stepping / (double)report->steps : 0;
}

static void gather_costs(Report *report) {
    Team *team = report->team;
    timer_leave(&team->timer, team->timer.current);
    for (Phase phase = 0; phase < PHASE_COUNT; phase++)
        report->seconds[phase] = team->timer.seconds[phase] / team->size;
    report->peak_memory_bytes = memory_peak();
    team_sum(team, report->seconds, PHASE_COUNT);
    team_sum(team, &report->peak_memory_bytes, 1);
}

static json_t *compose(const Report *report, const char *status, double time, const Error *failure) {
    json_t *phases = json_object();
    for (Phase phase = 0; phase < PHASE_COUNT; phase++)
        json_object_set_new(phases, phase_name(phase), json_real(report->seconds[phase]));
    json_t *json = json_pack("{ss so* sI sf sf sf so sI}", "status", status, "error",
                             failure ? json_string(failure->message) : NULL, "steps", (json_int_t)report->steps, "time",
                             time, "seconds_per_step", seconds_per_step(report), "wall_seconds", total_seconds(report),
                             "phases", phases, "peak_memory_bytes", (json_int_t)report->peak_memory_bytes);
    json_object_update(json, report->json);
    return json;
}

bool report_write(Report *report, const Clock *clock, const Error *failure, Error *error) {
    const bool running = !failure && !clock_is_finished(clock);
    report->steps = clock->steps;
    gather_costs(report);
    if (report->team->rank == 0) {
        const Path path = path_format("%s/" REPORT_FILE, report->folder);
        json_t *json = compose(report, failure ? "failed" : running ? "running" : "finished", clock->last.end, failure);
        char *text = json_dumps(json, JSON_INDENT(2));
        Buffer buffer = {0};
        buffer_print(&buffer, "%s\n", text);
        if (file_write(path.text, buffer.bytes, buffer.length, error) && running)
            file_reserve(path_partial(path.text).text, (int64_t)buffer.length + SPARE_BYTES, error);
        free(buffer.bytes);
        free(text);
        json_decref(json);
    }
    return team_agree(report->team, error);
}

void report_print_timings(const Report *report, FILE *stream) {
    const double total = total_seconds(report), per_step = seconds_per_step(report);
    fprintf(stream, "\n%-14s %10s %7s\n", "phase", "seconds", "share");
    for (Phase phase = 0; phase < PHASE_COUNT; phase++)
        fprintf(stream, "%-14s %10.3f %6.1f%%\n", phase_name(phase), report->seconds[phase],
                100 * report->seconds[phase] / total);
    fprintf(stream, "%-14s %10.3f\n\n", "total", total);
    fprintf(stream, "%lld steps at %.3g ms each, or %.3g ns per cell; peak memory %s\n", (long long)report->steps,
            1e3 * per_step, 1e9 * per_step / report->cells, text_bytes(report->peak_memory_bytes).text);
}
