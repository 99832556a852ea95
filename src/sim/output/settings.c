#include "sim/output/settings.h"

#include <math.h>
#include <string.h>

static const Option HISTORY_OPTIONS[] = {SCHEDULE_OPTIONS(offsetof(HistorySettings, schedule), "10"), {0}};

const Option OUTPUT_OPTIONS[] = {
    {"snapshots", OPTION_SECTION, offsetof(OutputSettings, snapshots), .may_be_none = true, .table = SNAPSHOT_OPTIONS,
     .help = "Whole fields and particles for ParaView. The first and last states are always written."},
    {"history", OPTION_SECTION, offsetof(OutputSettings, history), .may_be_none = true, .table = HISTORY_OPTIONS,
     .help = "The monitors in history.csv."},
    {"probes", OPTION_NAMED, offsetof(OutputSettings, probes), .table = PROBE_OPTIONS,
     .item_size = sizeof(ProbeSettings),
     .help = "Velocity, pressure, scalars and heights of liquid in probes/NAME.csv. By default points go with the "
             "history, lines with "
             "the snapshots."},
    {"averages", OPTION_SECTION, offsetof(OutputSettings, averages), .optional = true, .table = AVERAGE_OPTIONS,
     .help = "Running means, Reynolds stresses, scalar fluxes and concentrations of particles in averages/."},
    {"streams", OPTION_NAMED, offsetof(OutputSettings, streams), .table = STREAM_OPTIONS,
     .item_size = sizeof(SeriesSettings),
     .help = "Further snapshots, of a part of the domain or some of the sets, opened through NAME.xdmf. By default "
             "they go with the snapshots."},
    {0},
};

static bool validate_stream_name(const char *name, const Scene *scene, Error *error) {
    const bool is_taken = strcmp(name, FLUID_NAME) == 0 || named_has(&scene->obstacles, name);
    return !is_taken || error_at_key(error, text_format("output.streams.%s", name).text,
                                     "%s.xdmf is the index of the fluid or of an obstacle; choose another name", name);
}

bool output_validate(const OutputSettings *settings, Subjects subjects, Error *error) {
    const Scene *scene = subjects.fluid.scene;
    for (int i = 0; i < settings->probes.count; i++)
        if (!probe_validate(output_probe_at(settings, i), settings->probes.names[i], scene, error))
            return false;
    for (int i = MAIN_SERIES; i < settings->streams.count; i++)
        if ((i != MAIN_SERIES && !validate_stream_name(settings->streams.names[i], scene, error)) ||
            !series_validate(output_series_at(settings, subjects, i), error))
            return false;
    return averages_validate(&settings->averages, &scene->domain, error);
}

bool output_validate_fields(const OutputSettings *settings, Subjects subjects, Models models, Error *error) {
    for (int i = MAIN_SERIES; i < settings->streams.count; i++)
        if (!series_validate_fields(output_series_at(settings, subjects, i), models, error))
            return false;
    return true;
}

static const Schedule FIRST_AND_LAST = {NAN, -1};

Schedule output_history_schedule(const OutputSettings *settings) {
    return settings->history.enabled ? settings->history.schedule : FIRST_AND_LAST;
}

static Schedule own_or_with_snapshots(const OutputSettings *settings, Schedule own) {
    return schedule_is_set(own) ? own : settings->snapshots.enabled ? settings->snapshots.schedule : FIRST_AND_LAST;
}

Schedule output_probe_schedule(const OutputSettings *settings, const ProbeSettings *probe) {
    return probe_has_points(probe) && !schedule_is_set(probe->schedule)
               ? output_history_schedule(settings)
               : own_or_with_snapshots(settings, probe->schedule);
}

Schedule output_stream_schedule(const OutputSettings *settings, const SeriesSettings *stream) {
    return own_or_with_snapshots(settings, stream->schedule);
}
