#!/bin/bash
# A simulation with oriel beside it:  sbatch insitu.sbatch job.toml ./simulation ARGS...
# The simulation links liboriel, as examples/insitu/grayscott.c does, and the job's data.path is NAME.oriel.
#SBATCH --job-name=insitu
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --time=00:30:00

# module load openmpi oriel

job=$1
shift
oriel_ranks=3

# One mpirun starts both, and the library hands the simulation its own part of the world.
exec mpirun --bind-to none -np $((SLURM_NTASKS - oriel_ranks)) "$@" : -np $oriel_ranks oriel run "$job"
