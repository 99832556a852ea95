// How much less far does a mist fall if it dries? Two simulations side by side, with no files, in one of which the
// program shrinks the drops by the d-squared law.
//     mpirun -n 2 ./drying
#include <slurry.h>

#include <math.h>
#include <stdlib.h>

static const char CASE[] = "gravity: [0, 0, -9.81]\n"
                           "domain: {size: [0.1, 0.1, 0.2], cells: [8, 8, 16]}\n"
                           "fluid: {density: 1.2, kinematic_viscosity: 1.5e-5}\n"
                           "materials: {water: {density: 1000}}\n"
                           "particles:\n"
                           "  mist:\n"
                           "    kind: inertial\n"
                           "    material: water\n"
                           "    diameter: 50e-6\n"
                           "    drag: stokes\n"
                           "    place: {count: 1000, shape: {box: {min: [0, 0, 0.15], max: [0.1, 0.1, 0.2]}}}\n"
                           "time: {end: 1, dt: 0.005}\n";

static const double DRYING_RATE = 2e-9; // of the squared diameter, in m^2/s

// A failure is the same on every rank, so all of them leave together.
static void require(slurry_status status, const slurry_error *error) {
    if (status == SLURRY_OK)
        return;
    fprintf(stderr, "%s\n", error->message);
    MPI_Finalize();
    exit((int)status);
}

static void dry(slurry_simulation *simulation, slurry_array *diameter) {
    const double loss = DRYING_RATE * slurry_get_progress(simulation).dt;
    slurry_error error;
    require(slurry_read(simulation, "mist", "diameter", diameter, &error), &error);
    for (int64_t i = 0; i < diameter->count; i++)
        diameter->values[i] = sqrt(diameter->values[i] * diameter->values[i] - loss);
    require(slurry_write(simulation, "mist", "diameter", diameter, &error), &error);
}

static double mean_height(slurry_simulation *simulation, slurry_array *position) {
    slurry_error error;
    require(slurry_read(simulation, "mist", "position", position, &error), &error);
    double sums[2] = {0, (double)position->count};
    for (int64_t i = 0; i < position->count; i++)
        sums[0] += position->values[3 * i + 2];
    MPI_Allreduce(MPI_IN_PLACE, sums, 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return sums[0] / sums[1];
}

int main(int argc, char **argv) {
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    const slurry_case source = {.text = CASE};
    slurry_simulation *wet, *drying;
    slurry_array array = {0};
    slurry_error error;
    require(slurry_create(MPI_COMM_WORLD, &source, NULL, &wet, &error), &error);
    require(slurry_create(MPI_COMM_WORLD, &source, NULL, &drying, &error), &error);
    const double start = mean_height(wet, &array);
    while (!slurry_get_progress(wet).finished) {
        dry(drying, &array);
        require(slurry_step(wet, &error), &error);
        require(slurry_step(drying, &error), &error);
    }

    const double wet_fall = start - mean_height(wet, &array), drying_fall = start - mean_height(drying, &array);
    if (rank == 0)
        printf("the mist falls %.1f mm, and %.1f mm if it dries\n", 1e3 * wet_fall, 1e3 * drying_fall);
    free(array.values);
    slurry_destroy(wet);
    slurry_destroy(drying);
    MPI_Finalize();
    return 0;
}
