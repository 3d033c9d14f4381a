// An MPI program for the demo: integrates 4 / (1 + x^2) from 0 to 1 in STEPS steps.
#include <mpi.h>

#include <cstdio>
#include <cstdlib>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);

  const long steps = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 1'000'000;
  const double width = 1.0 / static_cast<double>(steps);
  double part = 0;
  for (long step = rank; step < steps; step += ranks) {
    const double x = (static_cast<double>(step) + 0.5) * width;
    part += 4 / (1 + (x * x)) * width;
  }
  double pi = 0;
  MPI_Reduce(&part, &pi, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
  if (rank == 0) std::printf("pi = %.8f from %d ranks\n", pi, ranks);
  MPI_Finalize();
}
