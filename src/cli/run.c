#include "cli/run.h"

#include "cli/progress.h"

#include <math.h>
#include <signal.h>
#include <time.h>

static volatile sig_atomic_t was_signalled;
static struct timespec launched;

static void take_signal(int number) {
    (void)number;
    was_signalled = true;
}

void run_prepare(void) {
    clock_gettime(CLOCK_MONOTONIC, &launched);
    struct sigaction action = {.sa_handler = take_signal, .sa_flags = SA_RESTART};
    sigaction(SIGUSR1, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    action.sa_flags |= (int)SA_RESETHAND; // a second Ctrl-C does not wait
    sigaction(SIGINT, &action, NULL);
}

// The limit counts from the launch, and starting MPI can take minutes.
static slurry_output with_time_left(slurry_output output) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    const double spent = difftime(now.tv_sec, launched.tv_sec) + 1e-9 * (double)(now.tv_nsec - launched.tv_nsec);
    if (output.wall_seconds > 0)
        output.wall_seconds = fmax(output.wall_seconds - spent, 1e-9);
    return output;
}

slurry_status run_case(const slurry_case *source, const slurry_output *output, bool speaks, slurry_error *error) {
    const slurry_output limited = with_time_left(*output);
    slurry_simulation *simulation;
    slurry_status status = slurry_create(MPI_COMM_WORLD, source, &limited, &simulation, error);
    if (status != SLURRY_OK)
        return status;
    if (speaks) {
        slurry_print_summary(simulation, stdout);
        fflush(stdout);
    }

    ProgressDisplay display = progress_start(stdout, slurry_get_progress(simulation));
    while (status == SLURRY_OK && !slurry_get_progress(simulation).finished) {
        if (was_signalled)
            slurry_request_stop(simulation);
        status = slurry_step(simulation, error);
        if (speaks && status == SLURRY_OK)
            progress_update(&display, slurry_get_progress(simulation));
    }
    progress_end(&display);

    if (speaks && (status == SLURRY_OK || status == SLURRY_STOPPED))
        slurry_print_timings(simulation, stdout);
    fflush(stdout);
    slurry_destroy(simulation);
    return status;
}
