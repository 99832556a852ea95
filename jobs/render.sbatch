#!/usr/bin/env bash
# Pictures, a film and a ParaView state file of a run, in DIR/render. The options are those of `slurry-lab render`.
#   jobs/submit [--dependency=afterok:JOB] jobs/render.sbatch DIR [OPTION...]
# One task, since each further rank of ParaView would read all the data again. Its renderer uses threads.
#SBATCH --job-name=slurry-render
#SBATCH --output=%x-%j.log
#SBATCH --time=0:30:00
#SBATCH --ntasks=1
#SBATCH --cpus-per-task=4

# shellcheck source=jobs/common.sh
source "${SLURRY_JOBS:?submit this script with jobs/submit}/common.sh" || exit
(($# >= 1)) || usage 'render.sbatch DIR [OPTION...]'

load_paraview || exit
unset DISPLAY # that of the login node
exec slurry-lab render "$@"
