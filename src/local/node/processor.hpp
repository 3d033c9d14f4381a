// The processor's features, and the OpenBLAS kernel that suits them.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace braid {

/// As the kernel names them, sorted.
std::vector<std::string> processor_flags();

/// The OPENBLAS_CORETYPE for these flags, if they allow better than OpenBLAS's last resort.
std::optional<std::string> blas_kernel_for(const std::vector<std::string>& flags);

}  // namespace braid
