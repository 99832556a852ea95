#include "particles/seeding/listing.h"

#include "particles/seeding/birth.h"

#include <string.h>
#include <strings.h>

enum { ROWS_PER_DEAL = 1 << 14, MOST_TARGETS = 256 };

static const char *const AXES[] = {"x", "y", "z"};

// Where the numbers of one of the file's columns go.
typedef struct {
    char name[RECORD_NAME_CAPACITY + 2];
    const Column *column; // NULL for a component that a 2D case lacks, which must be zero
    int component;
} Target;

static bool is_orientation(const Column *column) {
    return column && column->components == 4;
}

// In 2D it turns about z alone.
static int list_orientation(const Column *column, int dim, Target targets[4]) {
    for (int c = 0; c < 4; c++) {
        targets[c] = (Target){.column = dim == 3 || c == 0 || c == 3 ? column : NULL, .component = c};
        snprintf(targets[c].name, sizeof targets->name, "%s_%c", column->name, "wxyz"[c]);
    }
    return 4;
}

// Lists all names that a file may use, and returns how many. In 2D, `spin` is the same as `spin_z`.
static int list_targets(const Columns *table, int dim, Target targets[MOST_TARGETS]) {
    int count = 0;
    for (size_t i = 0; i < table->column_count && count + 4 <= MOST_TARGETS; i++) {
        const Column *column = table->list[i];
        const bool is_position = strcmp(column->name, "position") == 0;
        const bool is_about_z = dim == 2 && strcmp(column->name, "spin") == 0;
        if (!(column->flags & COLUMN_GIVEN))
            continue;
        if (is_orientation(column)) {
            count += list_orientation(column, dim, targets + count);
            continue;
        }
        const int last = column->components - 1;
        if (last == 0 || is_about_z) {
            targets[count] = (Target){.column = column, .component = last};
            snprintf(targets[count++].name, sizeof targets->name, "%s", column->name);
        }
        for (int axis = 0; axis < 3 && (last > 0 || is_about_z); axis++) {
            const bool exists = is_about_z ? axis == 2 : axis < column->components;
            targets[count] = (Target){.column = exists ? column : NULL, .component = is_about_z ? last : axis};
            snprintf(targets[count++].name, sizeof targets->name, "%s%s%s", is_position ? "" : column->name,
                     is_position ? "" : "_", AXES[axis]);
        }
    }
    return count;
}

static Text describe_unknown(const char *name, const Target known[], int count) {
    Spelling spelling = {.word = name};
    Text names = {""};
    for (int i = 0; i < count; i++)
        if (known[i].column) {
            spelling_consider(&spelling, known[i].name);
            text_append(&names, "%s%s", names.text[0] ? ", " : "", known[i].name);
        }
    const Text hint = strcmp(name, "id") == 0        ? text_format("ids count from 0 in the order of the rows")
                      : spelling_is_close(&spelling) ? text_format("did you mean '%s'?", spelling.nearest)
                                                     : text_format("the nearest is '%s'", spelling.nearest);
    return text_format("unknown column '%s'; %s (the set has %s)", name, hint.text, names.text);
}

typedef struct {
    const Region *region;
    Records records;
    Target targets[MOST_RECORD_COLUMNS]; // for each of the file's columns
    int axes[3], diameter, mass, volume; // which of them these are
} Listing;

static bool match_columns(Listing *listing, const RecordHeader *header, const Columns *table, const Sheet *sheet) {
    Target known[MOST_TARGETS];
    const int count = list_targets(table, listing->region->dim, known);
    for (int i = 0; i < header->count; i++) {
        const Target *target = known;
        while (target < known + count && strcasecmp(target->name, header->names[i]) != 0)
            target++;
        if (target == known + count)
            return sheet_refuse(sheet, describe_unknown(header->names[i], known, count));
        for (int j = 0; j < i && target->column; j++)
            if (listing->targets[j].column == target->column && listing->targets[j].component == target->component)
                return sheet_refuse(sheet, text_format("'%s' and '%s' are the same", header->names[j], target->name));
        listing->targets[i] = *target;
    }
    for (int axis = 0; axis < 3; axis++)
        listing->axes[axis] = records_find(header, AXES[axis]);
    listing->diameter = records_find(header, "diameter");
    listing->mass = records_find(header, "mass");
    listing->volume = records_find(header, "volume");
    return true;
}

static Vector point_of(const Listing *listing, const double values[]) {
    const int *axes = listing->axes;
    return (Vector){{values[axes[0]], values[axes[1]], listing->region->dim == 3 ? values[axes[2]] : 0}};
}

// `column` is -1 if the file lacks it.
static bool check_positive(const Records *records, int column, const double values[]) {
    return column < 0 || (real)values[column] > 0 ||
           sheet_refuse(&records->sheet,
                        text_format("%s must be above 0, but is %g", records->header.names[column], values[column]));
}

// What a value must be; NULL if it is.
static const char *unmet_demand(const Target *target, double value) {
    if (!target->column)
        return value == 0 ? NULL : "0 in a 2D case";
    if (target->column->flags & COLUMN_INTEGER)
        return value == round(value) && fabs(value) <= 0x1p53 ? NULL : "a whole number";
    return isfinite((real)value) ? NULL : "finite in " REAL_NAME " precision";
}

// Scales the row's orientation, if it has one, to unit length.
static bool normalise(const Listing *listing, double values[]) {
    const int count = listing->records.header.count;
    double length = 0;
    for (int i = 0; i < count; i++)
        length = is_orientation(listing->targets[i].column) ? hypot(length, values[i]) : length;
    for (int i = 0; i < count; i++)
        if (is_orientation(listing->targets[i].column) && !isfinite(values[i] /= length))
            return sheet_refuse(&listing->records.sheet,
                                text_format("the orientation is all zeros; orientation_w is 1 for no turn"));
    return true;
}

// False at the end, and after a failure.
static bool read_row(Listing *listing, double values[]) {
    const Sheet *sheet = &listing->records.sheet;
    if (!records_next(&listing->records, values))
        return false;
    for (int i = 0; i < listing->records.header.count; i++) {
        const char *expected = unmet_demand(&listing->targets[i], values[i]);
        if (expected)
            return sheet_refuse(sheet,
                                text_format("%s must be %s, but is %g", listing->targets[i].name, expected, values[i]));
    }
    if (!check_positive(&listing->records, listing->diameter, values) ||
        !check_positive(&listing->records, listing->mass, values) ||
        !check_positive(&listing->records, listing->volume, values) || !normalise(listing, values))
        return false;
    Text reason;
    return !region_refuses(listing->region, point_of(listing, values), false, &reason) || sheet_refuse(sheet, reason);
}

static bool blame(const char *key, const Error *cause, Error *error) {
    return !cause->status || error_at_key(error, key, "%s", cause->message);
}

// Only a rank that `reads` opens the file.
static bool open_listing(Listing *listing, const Placement *place, const Columns *table, bool reads, Error *error) {
    const RecordHeader *header = &place->preview->header;
    const Sheet at_header = {place->file.path, error, header->line};
    if (!match_columns(listing, header, table, &at_header) ||
        (reads && !records_open(&listing->records, fopen(place->file.path, "rb"), place->file.path, AXES, error)))
        return false;
    return !reads || memcmp(listing->records.header.names, header->names, sizeof header->names) == 0 ||
           sheet_refuse(&at_header, text_format("the file has changed since the case was read"));
}

bool listing_check(const Region *region, const Placement *place, const Columns *table, bool wholly, const char *key,
                   Error *error) {
    Listing listing = {region};
    Error cause = {0};
    double values[MOST_RECORD_COLUMNS];
    for (bool goes_on = open_listing(&listing, place, table, wholly, &cause) && wholly; goes_on;)
        goes_on = read_row(&listing, values);
    records_close(&listing.records);
    return blame(key, &cause, error) && blame(key, &place->preview->fault, error);
}

static int64_t deal_rows(Listing *listing, Post *post, int rank) {
    const size_t bytes = (size_t)listing->records.header.count * sizeof(double);
    double values[MOST_RECORD_COLUMNS];
    int64_t count = 0;
    for (; count < ROWS_PER_DEAL && read_row(listing, values); count++)
        memcpy(post_write(post, rank, bytes), values, bytes);
    return count;
}

// A formula is not evaluated where the file takes its place. If the file gives some of the velocity, the rest is zero
// for want of a formula.
static Motion remaining_motion(const Listing *listing, const Population *population, const Set *set) {
    Motion motion = birth_motion(set);
    for (const Target *target = listing->targets; target < listing->targets + MOST_RECORD_COLUMNS; target++) {
        if (target->column && target->column == population->velocity) {
            motion.velocity[target->component] = NULL;
            motion.has_velocity = true;
        }
        if (target->column && target->column == population->spin)
            motion.spin[target->component] = NULL;
        motion.has_orientation |= is_orientation(target->column);
    }
    return motion;
}

static void take_rows(const Listing *listing, Population *population, const Set *set, const Parcel *parcel,
                      Error *error) {
    const Columns *rows = &population->store.rows;
    const int width = set->settings->place->preview->header.count;
    const double *start = (const double *)parcel->bytes, *end = start + parcel->length / sizeof(double);
    int64_t row = rows->count;
    for (const double *values = start; values < end; values += width)
        birth_append(population, point_of(listing, values));
    birth_complete(population, set, remaining_motion(listing, population, set), row, set->next_id, error);
    for (const double *values = start; values < end; values += width, row++)
        for (int i = 0; i < width; i++) {
            const Target *target = &listing->targets[i];
            if (target->column && target->column != population->store.position)
                columns_take(rows, target->column, target->component, row, values[i]);
        }
}

bool listing_place(Population *population, Set *set, const Region *region, const char *key, Error *error) {
    Team *team = population->team;
    Listing listing = {region};
    Post post = {team};
    Error cause = {0};
    open_listing(&listing, set->settings->place, &population->store.rows, team->rank == 0, &cause);
    blame(key, &cause, error);
    double count = ROWS_PER_DEAL;
    for (int rank = 0; team_agree(team, error) && count == ROWS_PER_DEAL; rank = (rank + 1) % team->size) {
        post_clear(&post);
        count = team->rank == 0 ? (double)deal_rows(&listing, &post, rank) : 0;
        blame(key, &cause, error);
        team_max(team, &count, 1);
        post_deliver(&post);
        for (size_t i = 0; i < post.in.count; i++)
            if (post.in.items[i].length)
                take_rows(&listing, population, set, &post.in.items[i], error);
        set->next_id += (int64_t)count;
    }
    post_destroy(&post);
    records_close(&listing.records);
    return !error->status;
}

static void preview_rows(Records *records, const InputFile *file, Preview *preview) {
    const int diameter = records_find(&records->header, "diameter");
    double values[MOST_RECORD_COLUMNS], sum = 0;
    int64_t count = 0;
    records->sheet.error = &preview->fault;
    for (; records_next(records, values) && check_positive(records, diameter, values); count++)
        sum += diameter < 0 ? 0 : values[diameter];
    if (file->is_cut && count) // its last line is not whole, so faults are left for those that read all of it
        preview->fault = (Error){0};
    if (!count)
        sheet_refuse(&(Sheet){file->path, &preview->fault, records->header.line},
                     text_format("there are no rows after the header"));
    preview->diameter = count ? sum / (double)count : 0;
    preview->count = (double)(file->is_cut ? file->line_count - records->header.line : count);
}

bool listing_preview(const InputFile *file, const char *key, int dim, Preview *preview, Error *error) {
    Records records;
    Error cause = {0};
    // Not every library opens a stream of no bytes.
    FILE *start = file->length ? fmemopen((char *)file->bytes, file->length, "r") : fopen("/dev/null", "r");
    if (records_open(&records, start, file->path, AXES, &cause)) {
        const Sheet at_header = {file->path, &cause, records.header.line};
        preview->header = records.header;
        if (dim == 3 && records_find(&records.header, "z") < 0)
            sheet_refuse(&at_header, text_format("the case is 3D, so the file needs a column 'z'"));
        else
            preview_rows(&records, file, preview);
    }
    records_close(&records);
    return blame(key, &cause, error);
}
