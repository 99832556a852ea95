#include "cli/arguments.h"
#include "cli/examples.h"
#include "cli/run.h"

#include <dlfcn.h>
#include <hdf5.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>

static slurry_status finish(slurry_status status, bool speaks, const slurry_error *error) {
    if (status != SLURRY_OK && speaks)
        fprintf(stderr, "slurry: %s\n", error->message);
    return status;
}

static long count_in(const char *variable) {
    const char *text = getenv(variable);
    return text ? strtol(text, NULL, 10) : 0;
}

// Another MPI's launcher, or srun with the wrong plug-in, starts separate one-rank jobs that would all write the same
// files. A launcher may itself run under srun, so its count comes first.
static slurry_status check_launch(int size, slurry_error *error) {
    const long open_mpi = count_in("OMPI_COMM_WORLD_SIZE"), launched = open_mpi ? open_mpi : count_in("PMI_SIZE");
    const long tasks = count_in("SLURM_STEP_NUM_TASKS");
    if (size > 1 || (launched ? launched : tasks) <= 1)
        return SLURRY_OK;
    if (tasks > 1 && !open_mpi)
        return refuse(error, "srun started %ld tasks, but MPI sees only one; try srun --mpi=pmix", tasks);
    return refuse(error,
                  "the launcher started %ld processes, but MPI sees only one; use the mpiexec of the MPI that "
                  "`slurry --version` names",
                  launched);
}

// The user's own variables come first.
static void tune_open_mpi(void) {
    // Snapshots use no shared file pointer, and Open MPI's two usual ways to keep one crash on a long path.
    setenv("OMPI_MCA_sharedfp", "^lockedfile,sm", false);
    if (getenv("OMPI_COMM_WORLD_SIZE") || getenv("PMIX_RANK") || getenv("PMI_RANK") || getenv("SLURM_STEP_ID"))
        return;
    // Without a launcher there is one rank. A daemon and a search for networks and displays would be most of a short
    // run.
    setenv("OMPI_MCA_ess_singleton_isolated", "1", false);
    setenv("OMPI_MCA_orte_create_session_dirs", "0", false); // isolated runs would all share one
    setenv("OMPI_MCA_pml", "ob1", false);
    setenv("OMPI_MCA_btl", "self", false);
    setenv("HWLOC_COMPONENTS", "-gl,-opencl", false);
}

// Bad arguments come here too, so that they are reported once however many ranks there are.
static slurry_status with_mpi(const Arguments *arguments, slurry_status status, slurry_error *error) {
    tune_open_mpi();
    if (arguments->command == COMMAND_RUN)
        run_prepare();
    // A file that could not be closed crashes HDF5's clean-up. Started before MPI, it hooks that onto nothing.
    H5dont_atexit();
    H5open();
    int rank, size;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (status == SLURRY_OK && arguments->command == COMMAND_CHECK)
        status = slurry_check(MPI_COMM_WORLD, &arguments->source, arguments->ranks ? arguments->ranks : size,
                              arguments->json, stdout, error);
    else if (status == SLURRY_OK && (status = check_launch(size, error)) == SLURRY_OK)
        status = arguments->command == COMMAND_BENCH
                     ? slurry_bench(MPI_COMM_WORLD, &arguments->bench, error)
                     : run_case(&arguments->source, &arguments->output, rank == 0, error);
    finish(status, rank == 0, error);
    MPI_Finalize();
    return status;
}

// The loader chooses the library, and a package has one for each vector width.
static void print_version(void) {
    slurry_print_version(stdout);
    Dl_info library;
    char path[PATH_MAX];
    if (dladdr(dlsym(RTLD_NEXT, "slurry_print_version"), &library) && realpath(library.dli_fname, path))
        printf("%-12s %s\n", "library", path);
}

static slurry_status without_mpi(const Arguments *arguments, slurry_error *error) {
    const char *operand = arguments->operand;
    if (arguments->command == COMMAND_KEYS)
        return slurry_print_keys(operand ? operand : "", arguments->keys_style, stdout, error);
    if (arguments->command == COMMAND_INIT && operand)
        return examples_write(operand, stdout, error);
    if (arguments->command == COMMAND_INIT)
        examples_list(stdout);
    else if (arguments->command == COMMAND_VERSION)
        print_version();
    else
        fputs(USAGE, stdout);
    return SLURRY_OK;
}

int main(int argc, char **argv) {
    signal(SIGXFSZ, SIG_IGN); // a file-size limit then fails the write, as a full disk does
    Arguments arguments;
    slurry_error error;
    slurry_status status = arguments_parse(argc, argv, &arguments, &error);
    if (status != SLURRY_OK || arguments.command == COMMAND_RUN || arguments.command == COMMAND_CHECK ||
        arguments.command == COMMAND_BENCH)
        status = with_mpi(&arguments, status, &error);
    else
        status = finish(without_mpi(&arguments, &error), true, &error);
    arguments_destroy(&arguments);
    return (int)status;
}
