#include "sim/output/averages.h"

#include "core/memory.h"
#include "io/archive/reader.h"
#include "io/output/snapshot.h"
#include "io/output/xdmf.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define GROUP "averages" // in checkpoints

static const char PROFILE_FILE[] = "profile.csv";

const Option AVERAGE_OPTIONS[] = {
    {"start", OPTION_NUMBER, offsetof(AverageSettings, start), "0", .range = AT_LEAST(0), .unit = "time",
     .help = "Average from this time on."},
    {"over", OPTION_CHOICES, offsetof(AverageSettings, over), "[]", .choice = axis_name,
     .help = "The axes to average along, besides time."},
    {"every_steps", OPTION_INTEGER, offsetof(AverageSettings, every_steps), "5", .range = AT_LEAST(1),
     .help = "Take a sample after every so many steps. Each stands for the time since the one before."},
    {0},
};

bool averages_validate(const AverageSettings *settings, const Domain *domain, Error *error) {
    return !(settings->over >> domain->size.dim) ||
           error_at_key(error, "output.averages.over", "a 2D case has no z axis");
}

static const char *name_for(bool has_fluid) {
    return has_fluid ? "fluid" : "particles";
}

static Text data_file(const Averages *averages) {
    return text_format("%s.h5", averages->name);
}

void averages_list_files(const AverageSettings *settings, bool has_fluid, json_t *names) {
    if (!settings->enabled)
        return;
    json_array_append_new(names, json_sprintf(AVERAGE_FOLDER "/%s.xdmf", name_for(has_fluid)));
    json_array_append_new(names, json_sprintf(AVERAGE_FOLDER "/%s.h5", name_for(has_fluid)));
    json_array_append_new(names, json_sprintf(AVERAGE_FOLDER "/%s", PROFILE_FILE));
}

// Too few cells to go round all stay with the first rank.
static Layout share_cells(const Domain *domain, int ranks) {
    const Lattice lattice = domain_lattice(domain);
    Layout layout;
    return layout_choose(&lattice, ranks, &(CutCost){.per_face = {1, 1, 1}}, &layout) ? layout
                                                                                      : (Layout){lattice, {1, 1, 1}};
}

// As moments.c and clouds.c plan them, with a diameter for each set.
static int count_tallies(Subjects subjects, int dim) {
    const FluidSettings *fluid = subjects.fluid.settings;
    const int velocity = 2 * dim + dim * (dim + 1) / 2, pressure = 2, scalars = fluid->scalars.count * (2 + dim);
    const int others = fluid->turbulence.enabled + (subjects.fluid.scene->obstacles.count > 0);
    return (fluid->enabled ? velocity + pressure + scalars + others : 0) + subjects.sets->count * (2 + dim);
}

double averages_bytes(const AverageSettings *settings, Subjects subjects, const Layout *fluid, int ranks) {
    if (!settings->enabled)
        return 0;
    const Layout layout = fluid ? *fluid : share_cells(&subjects.fluid.scene->domain, ranks);
    double places = 1;
    for (int axis = 0; axis < 3; axis++)
        places *= settings->over >> axis & 1 ? 1 : (double)box_extent(layout_largest_box(&layout), axis);
    return places * count_tallies(subjects, layout.lattice.dim) * sizeof(double);
}

bool averages_create(Averages *averages, const AverageSettings *settings, Team *team, const Domain *domain,
                     Models models, const Model *fluid, Error *error) {
    *averages = (Averages){settings, team, name_for(fluid != NULL), .since = settings->start, .until = settings->start};
    if (!settings->enabled)
        return true;
    const Layout layout = share_cells(domain, team->size);
    averages->block = fluid ? *fluid->state->block : block_create(&layout, team->rank, 0);
    averages->moments = (Moments){team, &averages->block, models, fluid, settings->over};
    return moments_create(&averages->moments, error);
}

void averages_destroy(Averages *averages) {
    moments_destroy(&averages->moments);
}

bool averages_sample(Averages *averages, const Clock *clock, bool is_last, Error *error) {
    const double time = clock->last.end;
    if (!averages->settings->enabled || time <= averages->until ||
        (!is_last && clock->steps % averages->settings->every_steps != 0))
        return true;
    const double share = (time - averages->until) / (time - averages->since);
    averages->until = time;
    averages->step = clock->steps;
    averages->samples++;
    return moments_add(&averages->moments, share, error);
}

typedef struct {
    const Moments *moments;
    const Statistic *statistic;
} Shown;

static void gather(const void *source, Box piece, void *values) {
    const Shown *shown = source;
    double *next = values;
    for (int64_t k = piece.low[2]; k < piece.high[2]; k++)
        for (int64_t j = piece.low[1]; j < piece.high[1]; j++)
            for (int64_t i = piece.low[0]; i < piece.high[0]; i++)
                for (int c = 0; c < shown->statistic->components; c++)
                    *next++ = statistic_value(shown->statistic, c, moments_index(shown->moments, i, j, k));
}

// Of the ranks that share a part, the first writes it.
static Box own_part(const Moments *moments) {
    return moments->sharers.rank == 0 ? moments->part : (Box){0};
}

static void add_array(Writer *writer, const Moments *moments, const Statistic *statistic) {
    writer_add_grid(writer, &(GridArray){statistic->name.text, region_shape(&moments->region), own_part(moments),
                                         statistic->components, sizeof(double), gather, &(Shown){moments, statistic}});
}

static int64_t array_bytes(const Moments *moments) {
    return box_volume(region_shape(&moments->region)) * (int64_t)sizeof(double);
}

static void save(const void *self, Writer *writer) {
    const Averages *averages = self;
    const Moments *moments = &averages->moments;
    writer_begin_group(writer, GROUP);
    writer_add_attribute(writer, "start", H5T_NATIVE_DOUBLE, &averages->settings->start);
    writer_add_attribute(writer, "over", H5T_NATIVE_UINT, &averages->settings->over);
    writer_add_attribute(writer, "since", H5T_NATIVE_DOUBLE, &averages->since);
    writer_add_attribute(writer, "until", H5T_NATIVE_DOUBLE, &averages->until);
    writer_add_attribute(writer, "step", H5T_NATIVE_INT64, &averages->step);
    writer_add_attribute(writer, "samples", H5T_NATIVE_INT64, &averages->samples);
    for (int i = 0; i < moments->tally_count && averages->samples; i++)
        add_array(writer, moments, &(Statistic){moments->tallies[i].name, 1, {moments->tallies[i].values}});
}

CheckpointAnnex averages_annex(const Averages *averages) {
    const Moments *moments = &averages->moments;
    if (!averages->settings->enabled)
        return (CheckpointAnnex){0};
    return (CheckpointAnnex){save, averages, moments->tally_count * array_bytes(moments), moments->tally_count + 2};
}

static void load(Averages *averages, Reader *reader) {
    const Moments *moments = &averages->moments;
    reader_get_attribute(reader, GROUP, "since", H5T_NATIVE_DOUBLE, &averages->since);
    reader_get_attribute(reader, GROUP, "until", H5T_NATIVE_DOUBLE, &averages->until);
    reader_get_attribute(reader, GROUP, "step", H5T_NATIVE_INT64, &averages->step);
    reader_get_attribute(reader, GROUP, "samples", H5T_NATIVE_INT64, &averages->samples);
    const Pieces pieces = pieces_of(moments->part, PIECE_CELLS);
    for (int i = 0; i < moments->tally_count && averages->samples; i++)
        for (int64_t index = 0; index < pieces.count; index++) {
            const Box piece = pieces_at(&pieces, index);
            reader_get_box(
                reader, text_format(GROUP "/%s", moments->tallies[i].name.text).text, piece, H5T_NATIVE_DOUBLE,
                moments->tallies[i].values + moments_index(moments, piece.low[0], piece.low[1], piece.low[2]));
        }
}

static void begin_anew(Averages *averages, double time, bool had_samples, Buffer *notes) {
    averages->since = averages->until = fmax(averages->settings->start, time);
    if (had_samples || time > averages->settings->start)
        buffer_print(notes, "the averages begin%s at t = %g\n", had_samples ? " anew" : "", averages->since);
}

bool averages_restore(Averages *averages, const char *checkpoint, double time, Buffer *notes, Error *error) {
    const AverageSettings *settings = averages->settings;
    Reader reader = reader_open(checkpoint);
    AverageSettings earlier = {reader_has(&reader, GROUP)};
    int64_t samples = 0;
    if (earlier.enabled) {
        reader_get_attribute(&reader, GROUP, "start", H5T_NATIVE_DOUBLE, &earlier.start);
        reader_get_attribute(&reader, GROUP, "over", H5T_NATIVE_UINT, &earlier.over);
        reader_get_attribute(&reader, GROUP, "samples", H5T_NATIVE_INT64, &samples);
    }
    if (!settings->enabled && samples)
        buffer_print(notes, "the averages end here; their files stay as they are\n");
    else if (settings->enabled && earlier.enabled && earlier.start == settings->start && earlier.over == settings->over)
        load(averages, &reader);
    else if (settings->enabled && samples && settings->start < time)
        error_at_key(error, earlier.over == settings->over ? "output.averages.start" : "output.averages.over",
                     "has changed, which would drop the %lld samples taken so far. To begin anew, set "
                     "output.averages.start to %s or later",
                     (long long)samples, text_exact(time).text);
    else if (settings->enabled)
        begin_anew(averages, time, samples > 0, notes);
    reader_close(&reader, error);
    return team_agree(averages->team, error);
}

static bool write_data(const Averages *averages, const char *folder, Error *error) {
    const Moments *moments = &averages->moments;
    int64_t bytes = writer_coordinate_bytes(&moments->region);
    for (int i = 0; i < moments->statistic_count; i++)
        bytes += moments->statistics[i].components * array_bytes(moments);
    const Path path = path_format("%s/%s", folder, data_file(averages).text);
    Writer writer = {averages->team, path.text};
    if (!writer_open(&writer, bytes, moments->statistic_count, error))
        return false;
    snapshot_stamp(&writer, averages->step, averages->until);
    writer_add_attribute(&writer, "start", H5T_NATIVE_DOUBLE, &averages->since);
    writer_add_attribute(&writer, "samples", H5T_NATIVE_INT64, &averages->samples);
    writer_begin_group(&writer, averages->name);
    writer_add_coordinates(&writer, &moments->region);
    for (int i = 0; i < moments->statistic_count; i++)
        add_array(&writer, moments, &moments->statistics[i]);
    return writer_close(&writer, error);
}

static bool write_index(const Averages *averages, const char *folder, Error *error) {
    const Moments *moments = &averages->moments;
    const Text file = data_file(averages);
    XdmfGrid grid = {averages->name, file.text, averages->name};
    xdmf_set_region(&grid, &moments->region);
    for (int i = 0; i < moments->statistic_count; i++)
        xdmf_add_field(&grid, moments->statistics[i].name.text, moments->statistics[i].components, sizeof(double));
    return xdmf_write_timeless(&grid, folder, error);
}

// Every rank gets the table, with a row for each place along `axis`, for the caller to free.
static double *collect_profile(const Averages *averages, int axis, int *width) {
    const Moments *moments = &averages->moments;
    const Statistic *end = moments->statistics + moments->statistic_count;
    const int64_t rows = box_volume(region_shape(&moments->region));
    *width = 0;
    for (const Statistic *statistic = moments->statistics; statistic < end; statistic++)
        *width += statistic->components;
    double *table = ALLOCATE(double, *width *rows), *next = table + *width * moments->part.low[axis];
    for (int64_t index = 0; index < box_volume(own_part(moments)); index++)
        for (const Statistic *statistic = moments->statistics; statistic < end; statistic++)
            for (int c = 0; c < statistic->components; c++)
                *next++ = statistic_value(statistic, c, index);
    team_sum(averages->team, table, team_count(*width * rows));
    return table;
}

// In place of the last comma.
static void end_row(Buffer *text) {
    text->length--;
    buffer_print(text, "\n");
}

// With no axis left, `axis` is past the last.
static void print_profile(const Moments *moments, int axis, const double *table, int width, Buffer *text) {
    const Lattice *lattice = &moments->region.lattice;
    if (axis < lattice->dim)
        buffer_print(text, "%s,width,", axis_name(axis));
    for (int i = 0; i < moments->statistic_count; i++)
        for (int c = 0; c < moments->statistics[i].components; c++)
            buffer_print(text, moments->statistics[i].components > 1 ? "%s_%s," : "%s,",
                         moments->statistics[i].name.text, axis_name(c));
    for (int64_t row = 0; row < box_volume(region_shape(&moments->region)); row++) {
        end_row(text);
        if (axis < lattice->dim)
            buffer_print(text, "%s,%s,", text_exact(lattice_coordinate(lattice, CELL_CENTRE, axis, row)).text,
                         text_exact(lattice_width(lattice, axis, row)).text);
        for (int column = 0; column < width; column++)
            buffer_print(text, "%s,", text_exact(*table++).text);
    }
    end_row(text);
}

static void write_profile(const Averages *averages, const char *folder, Error *error) {
    const Moments *moments = &averages->moments;
    const int axis = __builtin_ctz(~moments->over);
    int width;
    double *table = collect_profile(averages, axis % 3, &width);
    Buffer text = {0};
    if (averages->team->rank == 0) {
        print_profile(moments, axis, table, width, &text);
        file_write(path_format("%s/%s", folder, PROFILE_FILE).text, text.bytes, text.length, error);
    }
    free(text.bytes);
    free(table);
}

bool averages_write(Averages *averages, const char *run_folder, Error *error) {
    if (averages->samples == averages->written_samples)
        return true;
    Team *team = averages->team;
    const Moments *moments = &averages->moments;
    const Path folder = path_format("%s/" AVERAGE_FOLDER, run_folder);
    if (team->rank == 0)
        file_make_folder(folder.text, error);
    if (!team_agree(team, error) || !write_data(averages, folder.text, error))
        return false;
    if (team->rank == 0)
        write_index(averages, folder.text, error);
    if (moments->region.lattice.dim - __builtin_popcount(moments->over) <= 1)
        write_profile(averages, folder.text, error);
    else if (team->rank == 0) // one from before a change of axes
        file_remove(path_format("%s/%s", folder.text, PROFILE_FILE).text, error);
    averages->written_samples = averages->samples;
    return team_agree(team, error);
}
