#!/bin/bash
# A simulation and oriel as two steps:  sbatch insitu-socket.sbatch job.toml ./simulation ARGS...
# Submit it from the job file's folder. Unlike in insitu.sbatch, the simulation outlives an oriel
# that fails, and may use another MPI.
#SBATCH --job-name=insitu
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --mem-per-cpu=1G
#SBATCH --time=00:30:00

# module load openmpi oriel

job=$1
shift

# The simulation listens on its nodes' network, with a token, and waits up to a minute for oriel.
export ORIEL_LISTEN=host ORIEL_WAIT=60

# With --exact and --mem-per-cpu, each step takes only its share, so both run at once.
srun --mpi=pmix --exact --ntasks=6 --ntasks-per-node=3 "$@" &
simulation=$!
srun --mpi=pmix --exact --ntasks=2 --ntasks-per-node=1 oriel run "$job" --share-root
status=$?
wait $simulation && exit $status
