#!/bin/bash
# Look at data where it lies:  sbatch view.sbatch data.vti; oriel attach --wait JOBID
#SBATCH --job-name=oriel-view
#SBATCH --nodes=1
#SBATCH --ntasks=4
#SBATCH --cpus-per-task=2
#SBATCH --time=01:00:00

# module load openmpi oriel

# The viewer's token stays out of the log; `oriel attach` prints the link.
srun --mpi=pmix --cpus-per-task="$SLURM_CPUS_PER_TASK" --kill-on-bad-exit=1 oriel view "$1"
