// Slurry: an MPI-distributed fluid solver.
//
// The caller starts and ends MPI. Functions marked collective must be called by every rank of the communicator, and
// return the same status and message on each.
#ifndef SLURRY_H
#define SLURRY_H

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

// The values are the exit codes of the `slurry` program.
typedef enum {
    SLURRY_OK = 0,
    SLURRY_BAD_INPUT = 2,         // nothing was run or written
    SLURRY_NUMERICAL_FAILURE = 3, // the message names the step, place and quantity
    SLURRY_RESOURCE_FAILURE = 4,  // input or output failed, or there is too little memory
    SLURRY_STOPPED = 75           // on request or ahead of the wall time, with a checkpoint to resume from
} slurry_status;

// Filled in whenever a function returns a status other than SLURRY_OK.
typedef struct {
    char message[2048];
} slurry_error;

typedef struct {
    const char *path;             // of the case file
    const char *const *overrides; // each "dotted.key=YAML value"
    int override_count;
    const char *const *petsc_arguments; // as on a command line
    int petsc_argument_count;
} slurry_case;

typedef struct {
    const char *folder;         // NULL for out/ and the case's name
    bool overwrite;             // replace the results of an earlier run
    const char *const *command; // recorded in run.json
    int command_length;
    bool resume;         // go on from the newest whole checkpoint, if there is one
    double wall_seconds; // stop with a checkpoint before this long has passed; 0 for no limit
} slurry_output;

typedef struct slurry_simulation slurry_simulation;

// Collective. Validates a case and, on rank 0, prints its sizes, step, solver, layout, memory and messages for `ranks`
// ranks.
slurry_status slurry_check(MPI_Comm comm, const slurry_case *source, int ranks, bool as_json, FILE *stream,
                           slurry_error *error);

// Collective. Builds the initial state and writes the first output, or resumes. The arguments need not outlive the
// call. `*simulation` is NULL after a failure.
slurry_status slurry_create(MPI_Comm comm, const slurry_case *source, const slurry_output *output,
                            slurry_simulation **simulation, slurry_error *error);

// Collective. Takes one step and writes whatever output and checkpoint are due. The call that finishes the run, stops
// it or fails also completes run.json; further calls then do nothing.
slurry_status slurry_step(slurry_simulation *simulation, slurry_error *error);

// On any one rank. The next slurry_step() writes a checkpoint in place of the step, and returns SLURRY_STOPPED.
void slurry_request_stop(slurry_simulation *simulation);

// Collective. NULL is allowed.
void slurry_destroy(slurry_simulation *simulation);

typedef struct {
    int64_t steps;
    double time, dt;
    double fraction; // of the run that is done
    bool finished;
} slurry_progress;

slurry_progress slurry_get_progress(const slurry_simulation *simulation);

// What slurry_check() prints, for a simulation that exists.
void slurry_print_summary(const slurry_simulation *simulation, FILE *stream);
// Where the time of a finished run went, and where its results are.
void slurry_print_timings(const slurry_simulation *simulation, FILE *stream);

typedef enum { SLURRY_KEYS_TEXT, SLURRY_KEYS_MARKDOWN, SLURRY_KEYS_JSON_SCHEMA } slurry_keys_style;

// Prints the case keys under the dotted key `section`, or all of them if it is empty. Needs no MPI.
slurry_status slurry_print_keys(const char *section, slurry_keys_style style, FILE *stream, slurry_error *error);

// The versions of Slurry and its libraries, the precision and the vector width. Needs no MPI.
void slurry_print_version(FILE *stream);

#ifdef __cplusplus
}
#endif

#endif
