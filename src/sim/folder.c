#include "sim/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// Leaves room for the names inside.
enum { MAX_FOLDER_LENGTH = PATH_MAX - 256 };

static const char SECOND_CASE_NAME[] = "case.filled.yaml";

const char FILLED_CASE_HEADER[] = "# Written by Slurry: the case as it ran, with the defaults filled in.\n";

Path folder_default(const char *case_path) {
    const char *slash = strrchr(case_path, '/'), *name = slash ? slash + 1 : case_path, *dot = strrchr(name, '.');
    return path_format("out/%.*s", dot && dot > name ? (int)(dot - name) : (int)strlen(name), name);
}

static bool is_filled_case(const char *path) {
    char line[sizeof FILLED_CASE_HEADER] = "";
    FILE *file = fopen(path, "r");
    const bool matches = file && fgets(line, sizeof line, file) && strcmp(line, FILLED_CASE_HEADER) == 0;
    if (file)
        fclose(file);
    return matches;
}

const char *folder_case_name(const char *folder, const char *case_path) {
    const Path usual = path_format("%s/case.yaml", folder);
    const bool taken = file_is_same(usual.text, case_path) || (file_exists(usual.text) && !is_filled_case(usual.text));
    return taken ? SECOND_CASE_NAME : "case.yaml";
}

static int is_snapshot(const struct dirent *entry) {
    const size_t digits = strspn(entry->d_name, "0123456789");
    const char *ending = entry->d_name + digits;
    return digits >= 6 && (strcmp(ending, ".h5") == 0 || strcmp(ending, ".h5.partial") == 0);
}

// A list of files with the folder's numbered snapshots added, for the caller to release.
static json_t *with_snapshots(const char *folder, const json_t *files) {
    json_t *all = files ? json_deep_copy(files) : json_array();
    DIR *snapshots = opendir(path_format("%s/snapshots", folder).text);
    if (!snapshots)
        return all;
    for (const struct dirent *entry; (entry = readdir(snapshots));)
        if (is_snapshot(entry))
            json_array_append_new(all, json_string(path_format("snapshots/%s", entry->d_name).text));
    closedir(snapshots);
    return all;
}

bool folder_check(const char *folder, const json_t *files, const char *case_path, bool overwrite, Error *error) {
    struct stat status;
    if (!folder[0] || strlen(folder) > MAX_FOLDER_LENGTH)
        return error_set(error, STATUS_INPUT, "the output folder's path must have 1 to %d characters",
                         MAX_FOLDER_LENGTH);
    if (stat(folder, &status) == 0 && !S_ISDIR(status.st_mode))
        return error_set(error, STATUS_INPUT, "%s is a file, not a folder; choose another with -o", folder);

    json_t *all = with_snapshots(folder, files);
    for (size_t i = 0; i < json_array_size(all); i++) {
        const char *name = json_string_value(json_array_get(all, i));
        const Path path = path_format("%s/%s", folder, name);
        if (file_is_same(path.text, case_path))
            error_set(error, STATUS_INPUT, "the run would write over its own case, %s; choose another folder with -o",
                      path.text);
        else if (!overwrite && file_exists(path.text))
            error_set(
                error, STATUS_INPUT,
                "%s already holds results (%s). Add --overwrite to replace them, or choose another folder with -o",
                folder, name);
    }
    json_decref(all);
    return error->status == STATUS_OK;
}

// A report may have been edited, so of the files that it lists only those with a run's kinds of name are believed.
static bool could_be_output(const char *name) {
    return fnmatch("*.xdmf", name, FNM_PATHNAME) == 0 || fnmatch("probes/*.csv", name, FNM_PATHNAME) == 0 ||
           strcmp(name, "history.csv") == 0 || strcmp(name, SECOND_CASE_NAME) == 0;
}

bool folder_prepare(const char *folder, const char *case_path, Error *error) {
    if (!file_make_folder(folder, error))
        return false;
    json_t *all = with_snapshots(folder, NULL);
    json_t *report = json_load_file(path_format("%s/" REPORT_FILE, folder).text, 0, NULL);
    const json_t *earlier = json_object_get(report, "files");
    for (size_t i = 0; i < json_array_size(earlier); i++) {
        const char *name = json_string_value(json_array_get(earlier, i));
        if (name && could_be_output(name))
            json_array_append_new(all, json_string(name));
    }
    for (size_t i = 0; i < json_array_size(all); i++) {
        const Path path = path_format("%s/%s", folder, json_string_value(json_array_get(all, i)));
        if (!file_is_same(path.text, case_path) && unlink(path.text) != 0 && errno != ENOENT)
            file_error(error, "remove", path.text);
    }
    json_decref(report);
    json_decref(all);
    return error->status == STATUS_OK;
}
