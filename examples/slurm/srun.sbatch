#!/bin/bash
# Render with srun:  sbatch srun.sbatch job.toml
# If the time runs out, submit it again: it resumes after the last finished frame.
#SBATCH --job-name=oriel
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --cpus-per-task=2
#SBATCH --time=00:30:00
# With no B: before it, the warning goes straight to the ranks, which stop cleanly.
#SBATCH --signal=USR1@60

# module load openmpi oriel

# 'oriel doctor' says which --mpi suits the MPI: mostly pmix for Open MPI, pmi2 for MPICH, and cray_shasta on a Cray.
# In Slurm 22.05 and 23.02, srun does not inherit --cpus-per-task.
srun --mpi=pmix --cpus-per-task="$SLURM_CPUS_PER_TASK" --kill-on-bad-exit=1 oriel run "$1"
