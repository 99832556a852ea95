// The one interface between the time loop and the physics.
#pragma once

#include "core/state.h"

#include <stdint.h>

// `end` is start + dt up to round-off. It is given so that one step ends at exactly the time at which the next starts.
typedef struct {
    double start, dt, end;
} Step;

// How long a run lasts and how its steps are chosen. Absent numbers are NaN, and absent `steps` is -1.
typedef struct {
    double end, until_steady, dt, cfl, max_dt;
    int64_t steps, warm_up;
} TimeSettings;

// Every operation is collective and gives the same answer on every rank.
typedef struct {
    // Sets the state that the case describes.
    bool (*seed)(void *model, Error *error);
    // Makes a seeded or inherited state fit to start from.
    bool (*start)(void *model, Error *error);
    // Works out all that a checkpoint leaves out, once the saved state of `time` is in place.
    bool (*resume)(void *model, double time, Error *error);
    // The longest step from the current state that is stable and resolves what drives the model. May be infinite.
    double (*stable_step)(void *model);
    bool (*advance)(void *model, Step step, Error *error);
    // Brings those monitors up to date that a step does not need. It never changes the trajectory.
    bool (*measure)(void *model, Error *error);
    void (*destroy)(void *model);
    // Brings the saved state up to date for a checkpoint. It never changes the trajectory. May be NULL.
    void (*save)(void *model);
    // Makes a state that the calling program has changed fit to go on from.
    bool (*revise)(void *model, Error *error);
} ModelOperations;

typedef struct Model {
    const char *name; // its group in snapshots
    const ModelOperations *operations;
    void *self;
    State *state;
} Model;

// In the order in which they advance.
typedef struct {
    Model *items;
    int count;
} Models;
