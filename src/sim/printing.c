// The public functions that print: the check of a case, the summary and timings of a run, the keys and the version.
#include "io/case/reference.h"
#include "sim/rehearsal.h"
#include "sim/simulation.h"
#include "sim/summary.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool check_particle_files(const Case *loaded, Team *team, Error *error) {
    if (team->rank == 0)
        particles_check_files(case_particles(loaded), error);
    return team_agree(team, error);
}

static void check(MPI_Comm comm, const slurry_case *source, int ranks, bool as_json, FILE *stream, Error *error) {
    Team team = team_create(comm);
    Case loaded;
    Buffer notes = {0};
    Path initial;
    bool is_too_large = false;
    if (!case_load(&loaded, &team, source, ranks, error) || !check_particle_files(&loaded, &team, error) ||
        !case_find_initial(&loaded, &team, &initial, &notes, error) ||
        !rehearsal_check(&loaded, &team, initial.text, &is_too_large, error))
        document_locate(loaded.root, error);
    else if (team.rank == 0)
        (as_json ? summary_print_json : summary_print)(&loaded, stream);
    if (is_too_large && !as_json)
        fprintf(stream,
                "note      too large to start here; a run with --set time.steps=0 checks its first state too\n");
    free(notes.bytes);
    case_destroy(&loaded);
    team_destroy(&team);
}

slurry_status slurry_check(MPI_Comm comm, const slurry_case *source, int ranks, bool as_json, FILE *stream,
                           slurry_error *published) {
    const locale_t callers = call_enter();
    Error error = {0};
    if (ranks < 1)
        error_set(&error, STATUS_INPUT, "a case needs at least one rank, not %d", ranks);
    else if (call_check_mpi(comm, &error))
        check(comm, source, ranks, as_json, stream, &error);
    return call_return(callers, &error, published);
}

void slurry_print_summary(const slurry_simulation *simulation, FILE *stream) {
    const locale_t callers = call_enter();
    summary_print(&simulation->source, stream);
    for (const char *line = simulation->notes.bytes; line && *line; line = strchr(line, '\n') + 1)
        fprintf(stream, "note      %.*s\n", (int)strcspn(line, "\n"), line);
    if (simulation->writes)
        fprintf(stream, "output    %s\n", simulation->folder.path.text);
    call_leave(callers);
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

static void print_results(const slurry_simulation *simulation, FILE *stream) {
    fprintf(stream, "Results are in %s", simulation->folder.path.text);
    if (simulation->output.snapshot_count)
        print_indexes(simulation, stream);
    fputc('\n', stream);
}

void slurry_print_timings(const slurry_simulation *simulation, FILE *stream) {
    const locale_t callers = call_enter();
    if (!simulation->is_left_alone)
        report_print_timings(&simulation->report, stream);
    print_outcome(simulation, stream);
    if (simulation->writes)
        print_results(simulation, stream);
    call_leave(callers);
}

slurry_status slurry_print_keys(const char *section, slurry_keys_style style, FILE *stream, slurry_error *published) {
    static const ReferenceStyle styles[] = {[SLURRY_KEYS_TEXT] = REFERENCE_TEXT,
                                            [SLURRY_KEYS_MARKDOWN] = REFERENCE_MARKDOWN,
                                            [SLURRY_KEYS_JSON_SCHEMA] = REFERENCE_JSON_SCHEMA};
    const locale_t callers = call_enter();
    Error error = {0};
    if ((unsigned)style >= (unsigned)LENGTH(styles))
        error_set(&error, STATUS_INPUT, "%d is no slurry_keys_style", (int)style);
    else
        reference_print(stream, CASE_OPTIONS, section ? section : "", styles[style], &error);
    return call_return(callers, &error, published);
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
