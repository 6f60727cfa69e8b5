#!/bin/bash
# Render on GPUs, one rank for each:  sbatch gpu.sbatch job.toml
# Put backend = "cuda" under [run] to make a node without a working GPU an error.
#SBATCH --job-name=oriel
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-task=2
#SBATCH --time=00:30:00
#SBATCH --signal=USR1@60

# Only NVIDIA's driver is needed, not the CUDA toolkit.
# module load openmpi oriel

# The ranks of a node share out its GPUs. With --share-root, rank 0 renders too, so that none is idle.
srun --mpi=pmix --cpus-per-task="$SLURM_CPUS_PER_TASK" --kill-on-bad-exit=1 oriel run "$1" --share-root
