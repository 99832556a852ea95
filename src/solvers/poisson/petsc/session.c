#include "solvers/poisson/petsc/session.h"

#include "core/memory.h"
#include "solvers/poisson/poisson.h"

#include <stdlib.h>

// PETSc is one per process, so this is the library's only global state.
static struct {
    int users;
    bool started_here;
    MPI_Comm world;
    Arena arguments; // PETSc keeps pointing at them
} petsc;

Text poisson_petsc_version(void) {
    return text_format("%d.%d.%d", PETSC_VERSION_MAJOR, PETSC_VERSION_MINOR, PETSC_VERSION_SUBMINOR);
}

// The first user's options also go to PETSc as a whole, for those such as -log_view that belong to no solver.
static bool start(MPI_Comm world, int argument_count, const char *const *arguments) {
    int count = 0;
    char **words = arena_allocate(&petsc.arguments, (size_t)argument_count + 5, sizeof(char *));
    words[count++] = arena_copy_text(&petsc.arguments, "slurry");
    // Solvers read their own copies, so newer PETScs would warn that these went unused. See session_unused_options().
    words[count++] = arena_copy_text(&petsc.arguments, "-options_left");
    words[count++] = arena_copy_text(&petsc.arguments, "no");
    for (int i = 0; i < argument_count; i++)
        words[count++] = arena_copy_text(&petsc.arguments, arguments[i]);
    words[count++] = arena_copy_text(&petsc.arguments, "-no_signal_handler");
    MPI_Comm_dup(world, &petsc.world);
    PETSC_COMM_WORLD = petsc.world;
    petsc.started_here = PetscInitialize(&count, &words, NULL, NULL) == PETSC_SUCCESS;
    return petsc.started_here;
}

// Simulations that share out the ranks start and end PETSc at their own times, so none may wait for the others.
static MPI_Comm choose_world(Team *team, bool is_running) {
    int world_size;
    MPI_Comm_size(MPI_COMM_WORLD, &world_size);
    return team_sum_wrapping(team, is_running) == 0 && team->size == world_size ? team->comm : MPI_COMM_SELF;
}

bool session_open(Session *session, Team *team, int argument_count, const char *const *arguments, Error *error) {
    PetscBool running = PETSC_FALSE;
    *session = (Session){0};
    petsc.users++;
    (void)PetscInitialized(&running);
    MPI_Comm world = choose_world(team, running);
    if ((running || start(world, argument_count, arguments)) &&
        PetscOptionsCreate(&session->options) == PETSC_SUCCESS &&
        PetscOptionsInsertArgs(session->options, argument_count, (void *)arguments) == PETSC_SUCCESS)
        return true;
    return error_set(error, STATUS_INPUT, "PETSc cannot start with the options after --");
}

void session_close(Session *session) {
    if (session->options)
        (void)PetscOptionsDestroy(&session->options);
    if (--petsc.users > 0 || !petsc.started_here)
        return;
    (void)PetscFinalize();
    MPI_Comm_free(&petsc.world);
    arena_free(&petsc.arguments);
    petsc.started_here = false;
}

PetscLease *poisson_keep_petsc(Team *team, const PoissonSettings *settings, Error *error) {
    Session *session = ALLOCATE(Session, 1);
    if (session_open(session, team, settings->petsc_argument_count, settings->petsc_arguments, error))
        return session;
    poisson_release_petsc(session);
    return NULL;
}

void poisson_release_petsc(PetscLease *lease) {
    if (lease)
        session_close(lease);
    free(lease);
}

static PetscErrorCode keep_message(MPI_Comm comm, int line, const char *function, const char *file, PetscErrorCode code,
                                   PetscErrorType type, const char *message, void *session) {
    (void)comm, (void)line, (void)file;
    if (type == PETSC_ERROR_INITIAL)
        ((Session *)session)->failure = text_format("%s (in %s)", message, function);
    return code;
}

bool session_call(Session *session, PetscErrorCode (*work)(void *context), void *context) {
    (void)PetscPushErrorHandler(keep_message, session);
    (void)PetscOptionsPush(session->options);
    const PetscErrorCode code = work(context);
    (void)PetscOptionsPop();
    (void)PetscPopErrorHandler();
    return code == PETSC_SUCCESS;
}

Text session_unused_options(const Session *session) {
    Text unused = {""};
    PetscInt count = 0;
    char **names = NULL, **values = NULL;
    (void)PetscOptionsLeftGet(session->options, &count, &names, &values);
    for (PetscInt i = 0; i < count; i++) {
        PetscBool used_by_petsc_itself = PETSC_FALSE;
        (void)PetscOptionsUsed(NULL, names[i], &used_by_petsc_itself);
        if (!used_by_petsc_itself)
            text_append(&unused, " -%s", names[i]);
    }
    (void)PetscOptionsLeftRestore(session->options, &count, &names, &values);
    return unused;
}
