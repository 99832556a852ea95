// PETSc's lifetime, and calls into it that keep to one solver's options and come back with a message.
#pragma once

#include "core/team.h"
#include "core/text.h"

#include <petscksp.h>

#if PETSC_VERSION_LT(3, 19, 0)
#define PETSC_SUCCESS 0
#endif

typedef struct Session {
    PetscOptions options;
    Text failure;
} Session;

// Collective. Starts PETSc unless the program already has.
bool session_open(Session *session, Team *team, int argument_count, const char *const *arguments, Error *error);
void session_close(Session *session);

// Runs `work` under the session's options. If PETSc reports an error, returns false and keeps it in `failure`.
bool session_call(Session *session, PetscErrorCode (*work)(void *context), void *context);

// The options that nothing has asked for so far.
Text session_unused_options(const Session *session);
