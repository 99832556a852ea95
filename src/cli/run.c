#include "cli/run.h"

#include "cli/progress.h"

slurry_status run_case(const slurry_case *source, const slurry_output *output, bool speaks, slurry_error *error) {
    slurry_simulation *simulation;
    slurry_status status = slurry_create(MPI_COMM_WORLD, source, output, &simulation, error);
    if (status != SLURRY_OK)
        return status;
    if (speaks) {
        slurry_print_summary(simulation, stdout);
        fflush(stdout);
    }

    ProgressDisplay display = progress_start(stdout);
    while (status == SLURRY_OK && !slurry_get_progress(simulation).finished) {
        status = slurry_step(simulation, error);
        if (speaks && status == SLURRY_OK)
            progress_update(&display, slurry_get_progress(simulation));
    }
    progress_end(&display);

    if (speaks && status == SLURRY_OK)
        slurry_print_timings(simulation, stdout);
    fflush(stdout);
    slurry_destroy(simulation);
    return status;
}
