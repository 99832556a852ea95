# shellcheck shell=bash
# Sourced by the batch scripts: sets up the job's environment, and starts the program.

trap : USR1 # a warning that comes before there is a run to stop must not end the script

# shellcheck source=jobs/site.sh
source "$SLURRY_JOBS/site.sh" || return
load_modules || return
PATH=$PATH:$SLURRY_JOBS/../build/bin

usage() {
    echo "usage: jobs/submit [SBATCH_OPTION...] jobs/$1" >&2
    exit 2
}

# run_slurry CASE DIR [OPTION...]: returns the program's status. USR1 and TERM ask it for a checkpoint and a stop.
run_slurry() {
    local pid signalled=yes status
    # In the background, because bash runs no trap while it waits for a command in the foreground.
    "${launcher[@]}" "${SLURRY_PROGRAM:-slurry}" run "$1" -o "$2" "${@:3}" &
    pid=$!
    trap 'signalled=yes; echo "Signal USR1: asking the run to stop."; kill -USR1 $pid' USR1
    trap 'signalled=yes terminated=yes; kill -USR1 $pid 2>/dev/null' TERM
    # A signal cuts `wait` short, and its status is then not the program's.
    while [[ $signalled ]]; do
        signalled=
        wait $pid
        status=$?
    done
    trap : USR1
    trap 'terminated=yes' TERM
    return $status
}

# job_field FORMAT: what squeue says of this job, with times in seconds since 1970.
job_field() {
    SLURM_TIME_FORMAT=%s squeue --noheader --states=all --jobs="$SLURM_JOB_ID" --format="$1"
}

# Whether Slurm is ending the job: after scancel, pre-emption or the limit itself. Its signal may not be here yet.
job_is_ending() {
    local state
    state=$(job_field %T) || state=RUNNING # a busy controller may not answer
    [[ ${terminated:-} || $state != RUNNING ]]
}
