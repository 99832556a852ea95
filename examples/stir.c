// Stirs dye with two blinking vortices: a case from a string, a force by callback, and a field that the program writes.
//     mpirun -n 2 ./stir    and then open out/stir/fluid.xdmf
#include <slurry.h>

#include <math.h>
#include <stdlib.h>

static const char CASE[] = "domain: {origin: [-1, -1], size: [2, 2], cells: [96, 96]}\n"
                           "fluid: {kinematic_viscosity: 0.01, scalars: {dye: {diffusivity: 1e-4}}}\n"
                           "time: {end: 8, max_dt: 0.02}\n"
                           "output: {snapshots: {every: 0.5}}\n";

static void stir(const slurry_points *at, double *const acceleration[3], void *context) {
    const double strength = *(const double *)context, centre = fmod(at->time, 4) < 2 ? -0.35 : 0.35;
    for (int i = 0; i < at->count; i++) {
        const double x = at->position[0][i] - centre, y = at->position[1][i];
        const double swirl = strength * exp(-(x * x + y * y) / 0.08);
        acceleration[0][i] = -swirl * y;
        acceleration[1][i] = swirl * x;
    }
}

// A failure is the same on every rank, so all of them leave together.
static void require(slurry_status status, const slurry_error *error) {
    if (status == SLURRY_OK)
        return;
    fprintf(stderr, "%s\n", error->message);
    MPI_Finalize();
    exit((int)status);
}

static void dye_upper_half(slurry_simulation *simulation) {
    slurry_error error;
    slurry_grid grid;
    slurry_array dye = {0};
    require(slurry_get_grid(simulation, &grid, &error), &error);
    require(slurry_read(simulation, "fluid", "dye", &dye, &error), &error);
    for (int64_t j = 0; j < grid.count[1]; j++)
        for (int64_t i = 0; i < grid.count[0]; i++)
            dye.values[j * grid.count[0] + i] = grid.centres[1][j] > 0;
    require(slurry_write(simulation, "fluid", "dye", &dye, &error), &error);
    free(dye.values);
}

int main(int argc, char **argv) {
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    double strength = 8, total, energy;
    const slurry_force force = {"fluid", stir, &strength};
    const slurry_case source = {.text = CASE, .forces = &force, .force_count = 1};
    const slurry_output output = {.folder = "out/stir", .overwrite = true};
    slurry_simulation *simulation;
    slurry_error error;
    require(slurry_create(MPI_COMM_WORLD, &source, &output, &simulation, &error), &error);
    dye_upper_half(simulation);
    while (!slurry_get_progress(simulation).finished)
        require(slurry_step(simulation, &error), &error);

    require(slurry_read_monitor(simulation, "dye.total", &total, &error), &error);
    require(slurry_read_monitor(simulation, "fluid.kinetic_energy", &energy, &error), &error);
    if (rank == 0)
        printf("dye %.6f, kinetic energy %.6f\n", total, energy);
    slurry_destroy(simulation);
    MPI_Finalize();
    return 0;
}
