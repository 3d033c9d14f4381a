#!/bin/sh
# Four ranks, which only a node of cluster "new" has room for.
#SBATCH --account=physics
#SBATCH --ntasks=4
#SBATCH --time=5:00
echo "job $BRAID_JOB_ID on $BRAID_NODELIST"
mpirun ./pi 1000000000
