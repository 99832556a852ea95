# shellcheck shell=bash
# Everything that depends on your cluster. It is read when a job is submitted, and again inside the job.

# Defaults for sbatch. They override #SBATCH lines, and options on the command line override them.
# export SBATCH_ACCOUNT=my_project
# export SBATCH_PARTITION=compute
# export SBATCH_QOS=normal

# Runs first in every job. Load the modules that Slurry was built with, and set any MPI-IO hints (docs/cluster.md).
load_modules() {
    # module load gcc openmpi petsc hdf5 fftw
    :
}

# Runs after that in a job that renders. It must put pvbatch on the path.
load_paraview() {
    # module load paraview
    :
}

# Starts one rank for each task of the job. `srun --mpi=list` shows the plug-ins; `launcher=(mpirun)` works too.
# shellcheck disable=SC2034 # used by the scripts that source this file
launcher=(srun --mpi=pmix)
