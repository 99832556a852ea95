#include "io/file.h"

#include "core/memory.h"
#include "core/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

Path path_format(const char *format, ...) {
    Path path;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path.text, sizeof path.text, format, arguments);
    va_end(arguments);
    return path;
}

Path path_partial(const char *path) {
    return path_format("%s" PARTIAL_ENDING, path);
}

Path path_folder(const char *path) {
    Path copy = path_format("%s", path);
    return path_format("%s", dirname(copy.text));
}

Path path_last_name(const char *path) {
    Path copy = path_format("%s", path);
    return path_format("%s", basename(copy.text));
}

bool file_error(Error *error, const char *action, const char *path) {
    return error_set(error, STATUS_RESOURCE, "cannot %s %s: %s", action, path, strerror(errno));
}

bool file_exists(const char *path) {
    return access(path, F_OK) == 0;
}

bool file_is_same(const char *path, const char *other) {
    struct stat a, b;
    return stat(path, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

bool file_starts_with(const char *path, const char *text) {
    FILE *file = fopen(path, "r");
    if (!file)
        return false;
    while (*text && fgetc(file) == (unsigned char)*text)
        text++;
    fclose(file);
    return !*text;
}

bool file_make_folder(const char *path, Error *error) {
    Path folder = path_format("%s/", path);
    for (char *slash = strchr(folder.text + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(folder.text, 0777) != 0 && errno != EEXIST)
            return file_error(error, "create the folder", folder.text);
        *slash = '/';
    }
    return true;
}

bool file_rename(const char *from, const char *to, Error *error) {
    return rename(from, to) == 0 || file_error(error, "write", to);
}

bool file_remove(const char *path, Error *error) {
    return unlink(path) == 0 || errno == ENOENT || file_error(error, "remove", path);
}

bool file_sync(const char *path, Error *error) {
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return errno == ENOENT || file_error(error, "write", path);
    // Some file systems have nothing to sync for a folder, and say so.
    const bool synced = fsync(file) == 0 || errno == EINVAL || file_error(error, "write", path);
    close(file);
    return synced;
}

static int highest_first(const void *a, const void *b) {
    return (*(const int64_t *)a < *(const int64_t *)b) - (*(const int64_t *)a > *(const int64_t *)b);
}

int64_t *file_list_numbered(const char *folder, const char *ending, size_t *count, Error *error) {
    size_t capacity = 0;
    int64_t *numbers = memory_reserve(NULL, &capacity, 1, sizeof *numbers);
    *count = 0;
    DIR *listing = opendir(folder);
    if (!listing && errno != ENOENT && errno != ENOTDIR)
        file_error(error, "read", folder);
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        const size_t digits = strspn(entry->d_name, "0123456789");
        if (digits < 6 || strcmp(entry->d_name + digits, ending) != 0)
            continue;
        numbers = memory_reserve(numbers, &capacity, *count + 1, sizeof *numbers);
        numbers[(*count)++] = strtoll(entry->d_name, NULL, 10);
    }
    if (listing)
        closedir(listing);
    qsort(numbers, *count, sizeof *numbers, highest_first);
    return numbers;
}

char *file_read(const char *path, size_t limit, size_t *length, Error *error) {
    enum { GULP = 1 << 16 };
    FILE *file = fopen(path, "rb");
    struct stat status;
    const size_t size = file && fstat(fileno(file), &status) == 0 ? (size_t)status.st_size : 0; // a pipe has none
    Buffer text = {0};
    while (file && !feof(file) && !ferror(file) && size <= limit && text.length <= limit) {
        text.bytes =
            memory_reserve(text.bytes, &text.capacity, (size > text.length ? size : text.length) + GULP + 1, 1);
        text.length += fread(text.bytes + text.length, 1, GULP, file);
        text.bytes[text.length] = '\0';
    }
    *length = text.length;
    bool whole = true;
    if (!file || ferror(file))
        whole = error_set(error, STATUS_INPUT, "cannot read %s: %s", path, strerror(errno));
    else if (size > limit || *length > limit)
        whole =
            error_set(error, STATUS_INPUT, "%s is larger than the limit of %s", path, text_bytes((double)limit).text);
    if (file)
        fclose(file);
    if (whole)
        return text.bytes;
    free(text.bytes);
    return NULL;
}

static bool write_at(int file, const char *bytes, size_t length, off_t offset) {
    for (size_t done = 0; done < length;) {
        const ssize_t written = pwrite(file, bytes + done, length - done, offset + (off_t)done);
        if (written < 0 && errno != EINTR)
            return false;
        done += written < 0 ? 0 : (size_t)written;
    }
    return true;
}

// Network file systems report a full disk only when the file is closed.
static bool close_written(int file, bool written, const char *path, Error *error) {
    if (!written)
        file_error(error, "write", path);
    if (file >= 0 && close(file) != 0)
        return file_error(error, "write", path);
    return written;
}

static int open_aside(const char *path) {
    return open(path_partial(path).text, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
}

static bool put_in_place(int file, bool written, const char *path, Error *error) {
    const Path partial = path_partial(path);
    if (close_written(file, written, path, error) && file_rename(partial.text, path, error))
        return true;
    unlink(partial.text);
    return false;
}

bool file_write(const char *path, const char *bytes, size_t length, Error *error) {
    const int file = open_aside(path);
    return put_in_place(file, file >= 0 && write_at(file, bytes, length, 0), path, error);
}

bool file_copy(const char *from, const char *path, Error *error) {
    FILE *source = fopen(from, "rb");
    if (!source)
        return file_error(error, "read", from);
    char piece[1 << 16];
    const int file = open_aside(path);
    bool written = file >= 0;
    for (off_t offset = 0; written && !feof(source); offset += sizeof piece) {
        const size_t length = fread(piece, 1, sizeof piece, source);
        written = ferror(source) ? file_error(error, "read", from) : write_at(file, piece, length, offset);
    }
    written = put_in_place(file, written, path, error);
    fclose(source);
    return written;
}

bool file_reserve(const char *path, int64_t length, Error *error) {
    const int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (file >= 0)
        errno = posix_fallocate(file, 0, length);
    return close_written(file, file >= 0 && errno == 0, path, error);
}

bool file_extend(const char *path, size_t replaced, const char *bytes, size_t length, Error *error) {
    const int file = open(path, O_WRONLY | O_CLOEXEC);
    if (file < 0)
        return file_error(error, "write", path);
    const off_t end = lseek(file, 0, SEEK_END);

    // Blank lines claim the space before anything is overwritten.
    const size_t claimed = replaced ? length - replaced : 0;
    char *blanks = memset(ALLOCATE(char, claimed), '\n', claimed);
    const bool written = write_at(file, blanks, claimed, end) && write_at(file, bytes, length, end - (off_t)replaced);
    if (!written) {
        file_error(error, "write", path);
        if (ftruncate(file, end) != 0)
            error_prefix(error, "%s may end in a broken line: ", path);
    }
    free(blanks);
    return close_written(file, written, path, error);
}
