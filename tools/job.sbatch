#!/usr/bin/env bash
# Runs a deck in the working folder, and requeues itself at each time limit until the run has finished.
#
#   sbatch -t 24:00:00 -N 4 --ntasks-per-node 8 -c 16 job.sbatch DECK [key=value ...]                    # CPUs
#   sbatch -t 24:00:00 -N 4 --ntasks-per-node 4 --gpus-per-node 4 -c 8 job.sbatch DECK [key=value ...]   # GPUs
#
# RAPIDITY          the program; by default rapidity, on the PATH
# RAPIDITY_MPI      srun's --mpi; by default pmix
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

# From Slurm's [[DAYS-]HOURS:]MINUTES:SECONDS. Prints nothing for a job without a limit.
seconds_left() {
    local left
    left=$(squeue --noheader --jobs "$SLURM_JOB_ID" --format %L)
    [[ $left =~ ^((([0-9]+)-)?([0-9]+):)?([0-9]+):([0-9]+)$ ]] || return 0
    local -a part=("${BASH_REMATCH[@]}")
    echo $((((10#0${part[3]} * 24 + 10#0${part[4]}) * 60 + 10#${part[5]}) * 60 + 10#${part[6]}))
}

(($# > 0)) || give_up "no deck given. Usage: sbatch [options] job.sbatch DECK [key=value ...]"
[[ -n ${SLURM_JOB_ID:-} ]] || give_up "start this script with sbatch."
deck=$1
shift

left=$(seconds_left)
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
srun --mpi="${RAPIDITY_MPI:-pmix}" --kill-on-bad-exit --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" \
    "${RAPIDITY:-rapidity}" --resume "$deck" "${limit[@]}" "$@"
code=$?
state=$(status state)
after=$(status checkpoint_step)

if ((code == 0)) && [[ $state == finished ]]; then
    echo "job.sbatch: the run has finished."
    exit 0
fi
if $terminated; then
    [[ $left && $SECONDS -ge $((left - 2)) ]] || give_up "the job was cancelled or preempted."
    [[ $state != failed ]] || give_up "the run failed."
elif ((code != 0)) || [[ $state != stopped ]]; then
    give_up "the run failed with exit code $code."
fi
[[ $after && $after != "$before" ]] || give_up "this job wrote no new checkpoint; it needs a longer time limit."

echo "job.sbatch: requeueing at step $after."
scontrol requeue "$SLURM_JOB_ID" || give_up "Slurm refuses to requeue the job; submit it again to go on."
