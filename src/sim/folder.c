#include "sim/folder.h"

#include "io/archive/checkpoint.h"
#include "io/output/csv.h"
#include "io/output/snapshot.h"
#include "io/output/xdmf.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// Leaves room for the names inside.
enum { MAX_FOLDER_LENGTH = PATH_MAX - 256 };

// The ranks of a killed run outlive their launcher by a moment.
static const double LOCK_PATIENCE_SECONDS = 3;

static const char SECOND_CASE_NAME[] = "case.filled.yaml";

const char FILLED_CASE_HEADER[] = "# Written by Slurry: the case as it ran, with the defaults filled in.\n";

static Path inside(const Folder *folder, const char *name) {
    return path_format("%s/%s", folder->path.text, name);
}

Path folder_default(const char *case_path) {
    const char *slash = strrchr(case_path, '/'), *name = slash ? slash + 1 : case_path, *dot = strrchr(name, '.');
    return path_format("out/%.*s", dot && dot > name ? (int)(dot - name) : (int)strlen(name), name);
}

void folder_destroy(Folder *folder) {
    if (folder->is_locked)
        close(folder->lock);
    json_decref(folder->files);
    json_decref(folder->earlier);
}

// The kernel holds the lock, so it ends with the process. The file stays: removing it would let two runs lock two
// files.
static bool lock(Folder *folder, Error *error) {
    const Path path = inside(folder, ".lock");
    folder->lock = open(path.text, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    folder->is_locked = folder->lock >= 0;
    if (!folder->is_locked)
        return file_error(error, "write in", folder->path.text);
    const double deadline = timer_now() + LOCK_PATIENCE_SECONDS;
    while (fcntl(folder->lock, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}) != 0) {
        folder->has_no_locks = errno != EAGAIN && errno != EACCES;
        if (folder->has_no_locks)
            return true;
        if (timer_now() > deadline)
            return error_set(error, STATUS_INPUT,
                             "another run is writing to %s; wait for it, or choose another folder with -o",
                             folder->path.text);
        usleep(20000);
    }
    return true;
}

bool folder_visit(Folder *folder, Error *error) {
    const char *path = folder->path.text;
    struct stat status;
    if (!path[0] || strlen(path) > MAX_FOLDER_LENGTH)
        return error_set(error, STATUS_INPUT, "the output folder's path must have 1 to %d characters",
                         MAX_FOLDER_LENGTH);
    if (stat(path, &status) == 0 && !S_ISDIR(status.st_mode))
        return error_set(error, STATUS_INPUT, "%s is a file, not a folder; choose another with -o", path);
    if (file_exists(inside(folder, ".lock").text) && !lock(folder, error))
        return false;
    json_decref(folder->earlier);
    folder->earlier = json_load_file(inside(folder, REPORT_FILE).text, 0, NULL);
    return true;
}

const char *folder_case_name(const Folder *folder) {
    const Path usual = inside(folder, "case.yaml");
    const bool taken = file_is_same(usual.text, folder->case_path) ||
                       (file_exists(usual.text) && !file_starts_with(usual.text, FILLED_CASE_HEADER));
    return taken ? SECOND_CASE_NAME : "case.yaml";
}

static bool lists(const json_t *names, const char *name) {
    for (size_t i = 0; i < json_array_size(names); i++)
        if (strcmp(json_string_value(json_array_get(names, i)), name) == 0)
            return true;
    return false;
}

static bool matches(const char *pattern, const char *name) {
    return fnmatch(pattern, name, FNM_PATHNAME) == 0;
}

static bool is_of_averages(const char *name) {
    return matches(AVERAGE_FOLDER "/*.xdmf", name) || matches(AVERAGE_FOLDER "/*.h5", name) ||
           matches(AVERAGE_FOLDER "/profile.csv", name);
}

// A report may have been edited, so of the files that it lists only those with a run's kinds of name are believed.
static json_t *earlier_files(const Folder *folder) {
    const json_t *listed = json_object_get(folder->earlier, "files");
    json_t *names = json_array();
    for (size_t i = 0; i < json_array_size(listed); i++) {
        const char *name = json_string_value(json_array_get(listed, i));
        if (name && (matches("*.xdmf", name) || matches("probes/*.csv", name) || matches("history.csv", name) ||
                     matches(SECOND_CASE_NAME, name) || is_of_averages(name)))
            json_array_append_new(names, json_string(name));
    }
    return names;
}

typedef Path Naming(int64_t number);

static void add_numbered(json_t *names, const Folder *folder, Naming *name_of, const char *extra, int64_t lowest) {
    size_t count;
    const Path series = inside(folder, path_folder(name_of(0).text).text);
    int64_t *numbers = file_list_numbered(series.text, text_format(".h5%s", extra).text, &count, &(Error){0});
    for (size_t i = 0; i < count && numbers[i] >= lowest; i++)
        json_array_append_new(names, json_sprintf("%s%s", name_of(numbers[i]).text, extra));
    free(numbers);
}

// MPI-IO keeps files of its own beside one that is open, under longer names.
static const char UNFINISHED_NUMBERED[] = "[0-9]*[0-9].h5" PARTIAL_ENDING "*";

static void add_unfinished_in(json_t *names, const Folder *folder, const char *series, const char *pattern) {
    DIR *listing = opendir(inside(folder, series).text);
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        if (matches(pattern, entry->d_name))
            json_array_append_new(names, json_sprintf("%s/%s", series, entry->d_name));
    if (listing)
        closedir(listing);
}

static void add_unfinished(json_t *names, const Folder *folder) {
    add_unfinished_in(names, folder, CHECKPOINT_FOLDER, UNFINISHED_NUMBERED);
    add_unfinished_in(names, folder, SNAPSHOT_FOLDER, UNFINISHED_NUMBERED);
    add_unfinished_in(names, folder, AVERAGE_FOLDER, "*" PARTIAL_ENDING "*");
}

// The data behind those of `files` that are the indexes of streams or obstacles.
static void add_series(json_t *names, const Folder *folder, const json_t *files, int64_t first_step) {
    static const char *const kinds[] = {STREAM_FOLDER, SURFACE_FOLDER};
    for (size_t i = 0; i < json_array_size(files); i++) {
        const char *index = json_string_value(json_array_get(files, i));
        for (int kind = 0; kind < LENGTH(kinds) && matches("[!.]*.xdmf", index); kind++) {
            const Text name = text_format("%.*s", (int)strcspn(index, "."), index);
            const Path series = path_format("%s/%s", kinds[kind], name.text);
            size_t count;
            int64_t *steps = file_list_numbered(inside(folder, series.text).text, ".h5", &count, &(Error){0});
            for (size_t n = 0; n < count && steps[n] >= first_step; n++)
                json_array_append_new(names, json_string(series_file_name(kinds[kind], name.text, steps[n]).text));
            free(steps);
            add_unfinished_in(names, folder, series.text, UNFINISHED_NUMBERED);
        }
    }
}

static json_t *results(const Folder *folder) {
    json_t *names = json_array(), *listed = earlier_files(folder);
    add_numbered(names, folder, checkpoint_name, "", 0);
    add_numbered(names, folder, checkpoint_name, DAMAGED_ENDING, 0);
    json_array_extend(names, listed);
    add_numbered(names, folder, snapshot_name, "", 0);
    add_series(names, folder, listed, 0);
    add_series(names, folder, folder->files, 0);
    add_unfinished(names, folder);
    json_decref(listed);
    return names;
}

bool folder_would_remove(const Folder *folder, const char *path) {
    json_t *names = results(folder);
    bool found = false;
    for (size_t i = 0; i < json_array_size(names); i++)
        found |= file_is_same(inside(folder, json_string_value(json_array_get(names, i))).text, path);
    json_decref(names);
    return found;
}

// The report is written again after each checkpoint, so a run that is still at step 0 there has had none.
static bool never_reached_a_checkpoint(const json_t *report) {
    const char *status = json_string_value(json_object_get(report, "status"));
    return status && json_integer_value(json_object_get(report, "first_step")) == 0 &&
           (strcmp(status, "failed") == 0 ||
            (strcmp(status, "running") == 0 && json_integer_value(json_object_get(report, "steps")) == 0));
}

static bool may_write(const Folder *folder, const json_t *own, const char *name) {
    if (folder->use == FOLDER_REPLACED || (folder->use == FOLDER_CONTINUED && !folder->earlier))
        return true;
    const bool takes_over = folder->use != FOLDER_NEW && folder->earlier;
    return !file_exists(inside(folder, name).text) ||
           (takes_over && (lists(own, name) || matches("case.yaml", name) || matches(REPORT_FILE, name)));
}

bool folder_check(const Folder *folder, Error *error) {
    const char *path = folder->path.text;
    if (folder->use == FOLDER_RETRIED && folder->earlier && !never_reached_a_checkpoint(folder->earlier))
        return error_set(error, STATUS_INPUT,
                         "%s holds results but no checkpoint to resume from. Use --overwrite to replace them, or "
                         "initial.from to start a new run from the last snapshot",
                         path);
    json_t *names = json_copy(folder->files), *own = earlier_files(folder), *found = results(folder);
    if (folder->use == FOLDER_NEW || (folder->use == FOLDER_RETRIED && !folder->earlier))
        json_array_extend(names, found);
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        if (file_is_same(inside(folder, name).text, folder->case_path))
            error_set(error, STATUS_INPUT, "the run would write over its own case, %s; choose another folder with -o",
                      inside(folder, name).text);
        else if (inputs_include(folder->inputs, inside(folder, name).text) ||
                 inputs_include(folder->inputs, path_partial(inside(folder, name).text).text))
            error_set(error, STATUS_INPUT, "the run would write over its input %s; choose another folder with -o",
                      inside(folder, name).text);
        else if (!may_write(folder, own, name))
            error_set(
                error, STATUS_INPUT,
                "%s already holds results (%s). Add %s--overwrite to replace them, or choose another folder with -o",
                path, name, folder->use == FOLDER_NEW ? "--resume to go on with them or " : "");
    }
    json_decref(found);
    json_decref(own);
    json_decref(names);
    return error->status == STATUS_OK;
}

bool folder_claim(Folder *folder, Error *error) {
    if (folder->is_locked)
        return true;
    // Another run may have come and gone since the first look.
    return file_make_folder(folder->path.text, error) && file_reserve(inside(folder, ".lock").text, 1, error) &&
           folder_visit(folder, error) && folder_check(folder, error);
}

static bool remove_all(const Folder *folder, json_t *names, Error *error) {
    for (size_t i = 0; i < json_array_size(names); i++) {
        const Path path = inside(folder, json_string_value(json_array_get(names, i)));
        if (!file_is_same(path.text, folder->case_path) && !inputs_include(folder->inputs, path.text))
            file_remove(path.text, error);
    }
    json_decref(names);
    return error->status == STATUS_OK;
}

// Output goes on with the files that it finds, so this run's own names are cleared too. The order leaves no checkpoint
// or index behind that needs what is gone.
bool folder_clear(const Folder *folder, Error *error) {
    json_t *names = json_array(), *found = results(folder);
    add_numbered(names, folder, checkpoint_name, "", 0);
    for (size_t i = 0; i < json_array_size(folder->files); i++)
        if (!matches(REPORT_FILE, json_string_value(json_array_get(folder->files, i))))
            json_array_append(names, json_array_get(folder->files, i));
    json_array_extend(names, found);
    json_decref(found);
    return remove_all(folder, names, error);
}

bool folder_rewind(Folder *folder, int64_t step, double time, int64_t snapshot_count, Error *error) {
    json_t *names = earlier_files(folder);
    for (size_t i = 0; i < json_array_size(names); i++)
        if (!lists(folder->files, json_string_value(json_array_get(names, i))))
            json_array_append(folder->files, json_array_get(names, i));
    for (size_t i = 0; i < json_array_size(folder->files) && error->status == STATUS_OK; i++) {
        const char *name = json_string_value(json_array_get(folder->files, i));
        const Path path = inside(folder, name);
        if (!file_exists(path.text) || inputs_include(folder->inputs, path.text))
            continue;
        if (matches("*.xdmf", name))
            xdmf_rewind(path.text, time, error);
        else if (fnmatch("*.csv", name, 0) == 0 && !is_of_averages(name))
            csv_rewind(path.text, time, error);
    }
    json_array_clear(names);
    if (error->status == STATUS_OK) {
        add_numbered(names, folder, snapshot_name, "", snapshot_count);
        add_series(names, folder, folder->files, step + 1);
        add_unfinished(names, folder);
    }
    return remove_all(folder, names, error);
}
