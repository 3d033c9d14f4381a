#!/bin/sh
# Six ranks on two nodes, which only cluster "new" has room for.
#SBATCH --account=physics
#SBATCH --nodes=2 --ntasks=6
#SBATCH --time=5:00
echo "job $BRAID_JOB_ID on $BRAID_NODELIST"
mpirun ./pi 1000000000
