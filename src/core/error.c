#include "core/error.h"

#include <mpi.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void record(Error *error, Status status, const char *key, const char *format, va_list arguments) {
    if (error->status != STATUS_OK)
        return;
    error->status = status;
    snprintf(error->key, sizeof error->key, "%s", key);
    vsnprintf(error->message, sizeof error->message, format, arguments);
}

bool error_set(Error *error, Status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    record(error, status, "", format, arguments);
    va_end(arguments);
    return false;
}

bool error_at_key(Error *error, const char *key, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    record(error, STATUS_INPUT, key, format, arguments);
    va_end(arguments);
    return false;
}

bool error_prefix(Error *error, const char *format, ...) {
    const Error original = *error;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return error_append(error, "%s", original.message);
}

bool error_append(Error *error, const char *format, ...) {
    const size_t used = strlen(error->message);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message + used, sizeof error->message - used, format, arguments);
    va_end(arguments);
    return false;
}

void error_abort(int exit_code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("slurry: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);

    int mpi_started;
    MPI_Initialized(&mpi_started);
    if (mpi_started)
        MPI_Abort(MPI_COMM_WORLD, exit_code);
    exit(exit_code);
}
