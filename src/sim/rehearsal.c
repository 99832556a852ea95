#include "sim/rehearsal.h"

#include "sim/ensemble.h"

#include <stdlib.h>

// What `check` may take, on a login node too. Starting a case of this size takes a second or two.
static const double MOST_BYTES = 300e6;

static bool start_models(const Case *alone, const char *initial, Error *error) {
    Team team = team_create(MPI_COMM_SELF);
    Ensemble ensemble = {0};
    Buffer notes = {0};
    const bool started =
        team_check_memory(&team, "the case", case_bytes_per_rank(alone), error) &&
        ensemble_create(&ensemble, alone, &team, &notes, error) &&
        output_validate_fields(&alone->settings.output, case_subjects(alone), ensemble.models, error) &&
        ensemble_start(&ensemble, alone, initial, &notes, error);
    ensemble_destroy(&ensemble);
    free(notes.bytes);
    team_destroy(&team);
    return started;
}

// Returns false if the case is too large. The copy shares all that was read, and has a plan of its own for the fluid.
static bool try_alone(const Case *loaded, const char *initial, Error *error) {
    Case alone = *loaded;
    alone.arena = (Arena){0};
    alone.ranks = 1;
    alone.settings.output.averages.enabled = false;
    const bool is_planned = case_plan(&alone, &(Error){0});
    alone.set_plans = loaded->set_plans; // which count what is inherited
    Error found = {0};
    const bool fits = is_planned && case_bytes_per_rank(&alone) <= MOST_BYTES &&
                      (start_models(&alone, initial, &found) || found.status != STATUS_RESOURCE);
    if (fits)
        *error = found;
    arena_free(&alone.arena);
    return fits;
}

// The fastest solver stands in for the case's own, whose first solve may take minutes, unless that has options to try.
bool rehearsal_check(Case *loaded, Team *team, const char *initial, bool *is_too_large, Error *error) {
    PoissonSettings *pressure = &loaded->settings.pressure;
    const PoissonSettings own = *pressure;
    if (!own.petsc_argument_count) {
        pressure->solver = 0;
        pressure->max_iterations = -1;
    }
    *is_too_large = team->rank == 0 && !try_alone(loaded, initial, error);
    *pressure = own;
    return team_agree(team, error);
}
