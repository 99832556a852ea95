// Failures as values. A function that can fail takes an Error and returns false once it has filled it in.
#pragma once

#include <stdbool.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

// The values are the program's exit codes.
typedef enum { STATUS_OK = 0, STATUS_INPUT = 2, STATUS_NUMERICAL = 3, STATUS_RESOURCE = 4, STATUS_STOPPED = 75 } Status;

enum { KEY_CAPACITY = 256, MESSAGE_CAPACITY = 2048 };

typedef struct {
    Status status;
    char key[KEY_CAPACITY]; // the dotted case key at fault, if any; the case's owner turns it into file and line
    char message[MESSAGE_CAPACITY];
} Error;

// The first failure is the cause, so these leave an earlier one in place. They return false.
bool error_set(Error *error, Status status, const char *format, ...) PRINTF_LIKE(3);
bool error_at_key(Error *error, const char *key, const char *format, ...) PRINTF_LIKE(3);

// Put context in front of the message or after it. They return false.
bool error_prefix(Error *error, const char *format, ...) PRINTF_LIKE(2);
bool error_append(Error *error, const char *format, ...) PRINTF_LIKE(2);

// Ends every rank. For bugs, and for failures that the other ranks cannot be told of.
_Noreturn void error_abort(int exit_code, const char *format, ...) PRINTF_LIKE(2);
