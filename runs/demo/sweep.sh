#!/bin/sh
# Twelve small tasks, which spread over whatever is free.
#SBATCH --account=biology
#SBATCH --array=1-12
#SBATCH --ntasks=2
mpirun ./pi "$((BRAID_ARRAY_TASK_ID * 50000000))"
