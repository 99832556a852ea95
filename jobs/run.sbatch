#!/usr/bin/env bash
# One run in one job. Near the time limit it writes a checkpoint and ends with status 75; --resume continues it.
#   jobs/submit --nodes=2 --ntasks-per-node=64 --time=2:00:00 jobs/run.sbatch CASE DIR [OPTION...]
#SBATCH --job-name=slurry
#SBATCH --output=%x-%j.log
#SBATCH --time=1:00:00
#SBATCH --signal=B:USR1@120
#SBATCH --no-requeue

# shellcheck source=jobs/common.sh
source "${SLURRY_JOBS:?submit this script with jobs/submit}/common.sh" || exit
(($# >= 2)) || usage 'run.sbatch CASE DIR [OPTION...]'

run_slurry "$@"
