#!/usr/bin/env bash
# A run longer than the queue allows. Near each time limit it writes a checkpoint and goes back into the queue.
#   jobs/submit --nodes=2 --ntasks-per-node=64 --time=12:00:00 jobs/requeue.sbatch CASE DIR [OPTION...]
#SBATCH --job-name=slurry
#SBATCH --output=%x-%j.log
#SBATCH --open-mode=append
#SBATCH --time=1:00:00
#SBATCH --signal=B:USR1@120
#SBATCH --requeue

# shellcheck source=jobs/common.sh
source "${SLURRY_JOBS:?submit this script with jobs/submit}/common.sh" || exit
(($# >= 2)) || usage 'requeue.sbatch CASE DIR [OPTION...]'
folder=$2

# reported KEY: a count from run.json.
reported() {
    sed -n "s/^  \"$1\": \([0-9]*\).*/\1/p" <"$folder/run.json"
}

# The signal comes a fixed time ahead. With --wall-time the run stops earlier if a step and a write need more than that.
# 30 s are set aside for the launcher to start and end the ranks.
wall_time=()
end=$(job_field %e)
if [[ $end =~ ^[0-9]+$ ]] && ((seconds = end - $(date +%s) - 30, seconds > 0)); then
    wall_time=(--wall-time "$((seconds / 60)):$((seconds % 60))")
fi

run_slurry "$1" "$folder" --resume "${wall_time[@]}" "${@:3}"
status=$?
((status == 75)) || exit $status # finished or failed

if job_is_ending; then
    echo "The job was ended from outside, so it does not requeue itself."
elif (($(reported steps) > $(reported first_step))); then
    echo "Requeuing at step $(reported steps)."
    scontrol requeue "$SLURM_JOB_ID"
else
    echo "The run made no progress, so it is not requeued. Give it more time." >&2
fi
exit $status
