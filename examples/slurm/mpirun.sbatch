#!/bin/bash
# Render with mpirun:  sbatch mpirun.sbatch job.toml
# If the time runs out, submit it again: it resumes after the last finished frame.
#SBATCH --job-name=oriel
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --cpus-per-task=2
#SBATCH --time=00:30:00
#SBATCH --signal=B:USR1@60

# Load the MPI that oriel was built with; `oriel doctor` says whether the launcher matches.
# module load openmpi oriel

# exec lets Slurm's warning reach mpirun, which passes it on, and the ranks stop cleanly.
# Without --bind-to none, Open MPI may confine all of a rank's threads to one core.
exec mpirun --bind-to none -np "$SLURM_NTASKS" oriel run "$1"
