#!/bin/sh
# More memory than any cluster but "bigmem" has.
#SBATCH --account=chemistry
#SBATCH --ntasks=2 --mem=12G
#SBATCH --time=5:00
echo "job $BRAID_JOB_ID on $BRAID_NODELIST"
mpirun ./pi 1000000000
