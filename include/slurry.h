// Slurry: an MPI-distributed fluid and particle solver. docs/api.md is the guide to this header.
//
// The caller starts and ends MPI, and may start PETSc too. Functions marked collective must be called by every rank of
// the communicator, and return the same status and message on each. The library may be called by one thread at a time.
// All numbers are doubles in the case's units and coordinates, whatever the precision of the build.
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
    SLURRY_BAD_INPUT = 2,         // nothing was run, changed or written
    SLURRY_NUMERICAL_FAILURE = 3, // the message names the step, place and quantity
    SLURRY_RESOURCE_FAILURE = 4,  // input or output failed, or there is too little memory
    SLURRY_STOPPED = 75           // on request or ahead of the wall time, with a checkpoint to resume from
} slurry_status;

// Filled in whenever a function returns a status other than SLURRY_OK. Any function takes NULL in its place.
typedef struct {
    char message[2048];
} slurry_error;

// Some of this rank's particles, or places in its fluid. Each array has `count` entries, and z is zero in 2D.
typedef struct {
    double time;
    int count;
    const double *position[3], *velocity[3];
    const double *mass; // NULL in the fluid
    const int64_t *id;  // likewise
} slurry_points;

// A force per unit mass. The function sets the components of `acceleration` that are not zero. It is called many times
// in a step, at times and places of the solver's choosing, and not equally often on each rank. So it must depend on its
// arguments alone, and call neither Slurry nor a collective operation.
typedef struct {
    const char *target; // "fluid", or the name of a set or body
    void (*function)(const slurry_points *at, double *const acceleration[3], void *context);
    void *context; // it must outlive the simulation
} slurry_force;

// The same on every rank. It needs a path, a text or both.
typedef struct {
    const char *path;             // of the case file; with a text, only its name and the base of relative paths
    const char *const *overrides; // each "dotted.key=YAML value"
    int override_count;
    const char *const *petsc_arguments; // as on a command line
    int petsc_argument_count;
    const char *text; // the case itself, in YAML
    const slurry_force *forces;
    int force_count;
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

// Running

// Collective. Validates a case and, on rank 0, prints its sizes, step, solver, layout, memory and messages for `ranks`
// ranks.
slurry_status slurry_check(MPI_Comm comm, const slurry_case *source, int ranks, bool as_json, FILE *stream,
                           slurry_error *error);

// Collective. Builds the initial state, or resumes. With NULL for `output` the simulation writes no files. The
// arguments need not outlive the call. `*simulation` is NULL after a failure.
slurry_status slurry_create(MPI_Comm comm, const slurry_case *source, const slurry_output *output,
                            slurry_simulation **simulation, slurry_error *error);

// Collective. Takes one step and writes whatever output and checkpoint are due, which the first time includes those of
// the initial state. The call that finishes the run, stops it or fails also completes run.json; further calls then
// only repeat its status.
slurry_status slurry_step(slurry_simulation *simulation, slurry_error *error);

// Collective. Finishes the run where it stands, with its last output and checkpoint, as the case's own end would.
slurry_status slurry_finish(slurry_simulation *simulation, slurry_error *error);

// On any one rank. The next slurry_step() writes a checkpoint in place of the step, and returns SLURRY_STOPPED.
void slurry_request_stop(slurry_simulation *simulation);

// Collective. NULL is allowed. A run that has not ended is marked as stopped, with no new checkpoint.
void slurry_destroy(slurry_simulation *simulation);

typedef struct {
    int64_t steps;
    double time, dt;
    double fraction; // of the run that is done
    bool finished;
} slurry_progress;

slurry_progress slurry_get_progress(const slurry_simulation *simulation);

// The state

// This rank's box of the fluid's cells. In 2D it is one cell deep.
typedef struct {
    int dimension;
    int64_t cells[3];                    // of the whole grid
    int64_t first[3], count[3];          // of the box
    const double *centres[3], *faces[3]; // `count` and `count + 1` coordinates, which the simulation owns
} slurry_grid;

// Fails if the case has no fluid.
slurry_status slurry_get_grid(slurry_simulation *simulation, slurry_grid *grid, slurry_error *error);

// `width` values for each of this rank's cells, with x fastest and z slowest, or for each of its particles.
typedef struct {
    double *values;
    int64_t count;
    int width;
} slurry_array;

// Collective. Copies a quantity that snapshots can hold from its group: "fluid", or a set or body. The array starts
// zeroed or comes from an earlier call, and the caller frees its values with free(). The fluid's "velocity" is at the
// centres of cells, and "velocity_x", "velocity_y" and "velocity_z" are on their low faces. Particles keep their order
// through reads and writes, but not through other collective calls.
slurry_status slurry_read(slurry_simulation *simulation, const char *group, const char *name, slurry_array *array,
                          slurry_error *error);

// Collective. Replaces a component of the fluid's velocity, a scalar, or the particles' position, velocity, spin,
// orientation, diameter or mass. The array has the shape that slurry_read() gives. Before anything uses the new state,
// the velocity is made free of divergence, and particles go to the ranks that own their places.
slurry_status slurry_write(slurry_simulation *simulation, const char *group, const char *name,
                           const slurry_array *array, slurry_error *error);

// Collective. The present value of a column of history.csv, such as "fluid.kinetic_energy".
slurry_status slurry_read_monitor(slurry_simulation *simulation, const char *name, double *value, slurry_error *error);

// Output beyond what the case asks for

// Collective. Each replaces an earlier one of the same step.
slurry_status slurry_write_snapshot(slurry_simulation *simulation, slurry_error *error);
slurry_status slurry_write_checkpoint(slurry_simulation *simulation, slurry_error *error);

// Text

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
