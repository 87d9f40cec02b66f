#!/bin/bash
# A batch script for Slurm that carries one run across time limits and failed nodes:
#
#   sbatch --nodes=4 --ntasks-per-node=16 --time=12:00:00 requeue.sh FOLDER [MPIRUN-OPTION...] PROGRAM [ARGUMENT...]
#
# Ten minutes before the limit, the run stops at a checkpoint in FOLDER and the job goes back into the queue.
# For another margin, give sbatch --signal=B:USR1@SECONDS.
#
#SBATCH --no-kill
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --signal=B:USR1@600
set -u

if (($# < 2)) || [[ -z ${SLURM_JOB_ID-} ]]; then
  echo "usage: sbatch [OPTION...] requeue.sh FOLDER [MPIRUN-OPTION...] PROGRAM [ARGUMENT...]" >&2
  exit 2
fi

# bash runs no trap while a command is in the foreground.
mpirun --checkpoint-dir "$1" --resume --stop-signal USR1 "${@:2}" <&0 &
mpirun=$!
trap 'is_woken=1; kill -USR1 "$mpirun"' USR1
# Slurm sends SIGTERM to mpirun too, and would cut its last flush short if this script ended first.
trap 'is_woken=1' TERM

is_woken=1
while ((is_woken)); do
  is_woken=0
  wait "$mpirun"
  status=$?
done
trap - USR1 TERM

if ((status == 75)); then
  job=$SLURM_JOB_ID
  if [[ ${SLURM_ARRAY_JOB_ID-} ]]; then job=${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID; fi
  scontrol requeue "$job"
fi
exit "$status"
