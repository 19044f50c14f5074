#!/usr/bin/env bash
# Runs a deck in the working folder, and requeues itself at each time limit until the run has finished.
#
#   sbatch -t 24:00:00 -N 4 --ntasks-per-node 8 -c 16 job.sbatch DECK [key=value ...]                    # CPUs
#   sbatch -t 24:00:00 -N 4 --ntasks-per-node 4 --gpus-per-node 4 -c 8 job.sbatch DECK [key=value ...]   # GPUs
#
# RAPIDITY          the program; by default rapidity, on the PATH
# RAPIDITY_MPI      srun's --mpi; by default pmix for Open MPI, and otherwise the site's choice
# RAPIDITY_MARGIN   seconds of the time limit that the run leaves unused; by default 5%, from 10 to 300
#
#SBATCH --job-name=rapidity
#SBATCH --requeue
#SBATCH --open-mode=append
set -uo pipefail

give_up() {
    echo "job.sbatch: giving up: $*" >&2
    exit 1
}

# A member of the status, or nothing.
status() {
    [[ ! -f diags/status.json ]] || sed -n "s/^  \"$1\": \"\{0,1\}\([^\",]*\).*/\1/p" diags/status.json
}

# From Slurm's [[DAYS-]HOURS:]MINUTES:SECONDS. Prints nothing for a job without a limit, and fails if Slurm does
# not say. A heterogeneous job has a line for each component, and the user's SQUEUE_ variables could hide the job.
seconds_left() {
    local left
    left=$(unset "${!SQUEUE_@}" && squeue --noheader --jobs "$job" --format %L) || return
    left=${left%%$'\n'*}
    [[ $left != UNLIMITED ]] || return 0
    [[ $left =~ ^((([0-9]+)-)?([0-9]+):)?([0-9]+):([0-9]+)$ ]] || return
    local -a part=("${BASH_REMATCH[@]}")
    echo $((((10#0${part[3]} * 24 + 10#0${part[4]}) * 60 + 10#${part[5]}) * 60 + 10#${part[6]}))
}

# Prints the value for srun's --mpi, or nothing to leave the site's default. Open MPI speaks PMIx, whatever that
# default is. MPICH and its descendants speak PMI-2, unless the site has set them up otherwise, as on a Cray.
mpi_plugin() {
    local library default
    library=$("$program" --version 2>/dev/null)
    default=${SLURM_MPI_TYPE:-$(scontrol show config | sed -n 's/^MpiDefault *= *//p')}
    if [[ $library == *"Open MPI"* && $(srun --mpi=list 2>&1) == *pmix* ]]; then
        echo pmix
    elif [[ $default == none || $default == "(null)" ]]; then
        [[ $library =~ MPICH|MVAPICH|Intel.*MPI ]] && echo pmi2 || echo pmix
    fi
}

(($# > 0)) || give_up "no deck given. Usage: sbatch [options] job.sbatch DECK [key=value ...]"
[[ -n ${SLURM_JOB_ID:-} ]] || give_up "start this script with sbatch."
deck=$1
shift
program=${RAPIDITY:-rapidity}
plugin=${RAPIDITY_MPI:-$(mpi_plugin)}

# In one task of an array, SLURM_JOB_ID names the whole array.
job=$SLURM_JOB_ID
[[ -z ${SLURM_ARRAY_TASK_ID:-} ]] || job=${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID

# A busy controller may miss a question. Without an answer the run still goes ahead, so as not to lose its turn.
knows_limit=true
if ! left=$(seconds_left || { sleep 2 && seconds_left; }); then
    knows_limit=false
    echo "job.sbatch: squeue does not give the time left to job $job, so the run cannot stop before the limit." >&2
fi
SECONDS=0
limit=()
if [[ $left ]]; then
    margin=${RAPIDITY_MARGIN:-$((left < 200 ? 10 : left > 6000 ? 300 : left / 20))}
    ((left > margin)) || give_up "the margin of $margin s leaves nothing of the job's $left s."
    limit=("rapidity.max_wall_time=$((left - margin))")
fi

# scancel and the time limit both send TERM. The trap lets srun end first, and with it the last checkpoint.
terminated=false
trap 'terminated=true' TERM

before=$(status checkpoint_step)
srun ${plugin:+"--mpi=$plugin"} --kill-on-bad-exit --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" \
    "$program" --resume "$deck" "${limit[@]}" "$@"
code=$?
state=$(status state)
after=$(status checkpoint_step)

if ((code == 0)) && [[ $state == finished ]]; then
    echo "job.sbatch: the run has finished."
    exit 0
fi
if $terminated; then
    $knows_limit || give_up "the job was cancelled or reached its time limit; submit it again to go on."
    [[ $left && $SECONDS -ge $((left - 2)) ]] || give_up "the job was cancelled or preempted."
    [[ $state != failed ]] || give_up "the run failed."
elif ((code != 0)) || [[ $state != stopped ]]; then
    give_up "the run failed with exit code $code. If MPI did not start properly with ${plugin:-the default plugin}," \
        "set RAPIDITY_MPI to another of those that srun --mpi=list names."
fi
[[ $after && $after != "$before" ]] || give_up "this job wrote no new checkpoint; it needs a longer time limit."

echo "job.sbatch: requeueing at step $after."
scontrol requeue "$job" || give_up "Slurm refuses to requeue the job; submit it again to go on."
