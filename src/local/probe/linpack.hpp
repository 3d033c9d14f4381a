// HPL's problem on one core: a dense system solved by blocked LU with partial pivoting.
#pragma once

#include <span>

namespace braid {

struct Solve {
  double gflops = 0;
  double residual = 0;
};

/// HPL's check: |Ax - b| / (eps (|A| |x| + |b|) n), in the infinity norm. `system` is A by
/// columns, then b.
double scaled_residual(std::span<const double> system, std::span<const double> x);

/// Times the solve alone, and counts its operations as HPL does.
Solve solve_linpack(int n, int nb);

/// The OpenBLAS kernel in use.
const char* blas_kernel();

}  // namespace braid
