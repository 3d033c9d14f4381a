#include "local/probe/linpack.hpp"

#include <cblas.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <limits>
#include <random>
#include <vector>

// LAPACK, as OpenBLAS exports it.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" void dgetrf_(const int* rows, const int* columns, double* a, const int* lda, int* pivots,
                        int* info);
extern "C" void dlaswp_(const int* columns, double* a, const int* lda, const int* first,
                        const int* last, const int* pivots, const int* step);
// NOLINTEND(readability-identifier-naming)

namespace braid {
namespace {

/// Fills `values` from [-0.5, 0.5), the same way for the same seed.
void fill_random(std::span<double> values, unsigned seed) {
  std::mt19937_64 random(seed);
  for (double& value : values) value = (static_cast<double>(random() >> 11) * 0x1p-53) - 0.5;
}

/// A NaN anywhere gives NaN, so that it fails the check.
double largest_magnitude(std::span<const double> values) {
  double largest = 0;
  for (const double value : values) {
    if (std::isnan(value)) return value;
    largest = std::max(largest, std::abs(value));
  }
  return largest;
}

/// Like HPL, this eliminates in [A b] and then substitutes back, which leaves x in place of b.
void solve_in_place(std::vector<double>& system, int n, int nb) {
  const auto at = [&](int row, int column) {
    return &system[(static_cast<std::size_t>(column) * n) + row];
  };
  std::vector<int> pivots(nb);
  const int one = 1;
  for (int j = 0; j < n; j += nb) {
    const int width = std::min(nb, n - j);
    const int rows = n - j;
    const int right = n + 1 - j - width;
    int singular = 0;
    dgetrf_(&rows, &width, at(j, j), &n, pivots.data(), &singular);
    dlaswp_(&right, at(j, j + width), &n, &one, &width, pivots.data(), &one);
    cblas_dtrsm(CblasColMajor, CblasLeft, CblasLower, CblasNoTrans, CblasUnit, width, right, 1,
                at(j, j), n, at(j, j + width), n);
    if (rows == width) break;
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, rows - width, right, width, -1,
                at(j + width, j), n, at(j, j + width), n, 1, at(j + width, j + width), n);
  }
  cblas_dtrsv(CblasColMajor, CblasUpper, CblasNoTrans, CblasNonUnit, n, at(0, 0), n, at(0, n), 1);
}

}  // namespace

double scaled_residual(std::span<const double> system, std::span<const double> x) {
  const std::size_t n = x.size();
  const auto b = system.last(n);
  std::vector<double> error(b.begin(), b.end());
  std::vector<double> row_sums(n);
  for (std::size_t column = 0; column < n; ++column) {
    for (std::size_t row = 0; row < n; ++row) {
      error[row] -= system[(column * n) + row] * x[column];
      row_sums[row] += std::abs(system[(column * n) + row]);
    }
  }
  constexpr double eps = std::numeric_limits<double>::epsilon() / 2;
  const double scale = (largest_magnitude(row_sums) * largest_magnitude(x)) + largest_magnitude(b);
  return largest_magnitude(error) / (eps * scale * static_cast<double>(n));
}

Solve solve_linpack(int n, int nb) {
  std::vector<double> system(static_cast<std::size_t>(n) * (n + 1));
  fill_random(system, n);
  const auto start = std::chrono::steady_clock::now();
  solve_in_place(system, n, nb);
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;

  const std::vector<double> x(system.end() - n, system.end());
  fill_random(system, n);  // the same system again, without the memory for a copy
  const double order = n;
  const double operations = (2.0 / 3 * order * order * order) + (1.5 * order * order);
  return {operations / took.count() / 1e9, scaled_residual(system, x)};
}

const char* blas_kernel() { return openblas_get_corename(); }

}  // namespace braid
