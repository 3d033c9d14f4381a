// The NVIDIA GPUs that this host lets Braid use.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace braid {

/// As CUDA_VISIBLE_DEVICES names them, from what `nvidia-smi -L` prints. A GPU that is divided with
/// MIG counts as its instances. `visible` is an enclosing CUDA_VISIBLE_DEVICES, which then decides.
std::vector<std::string> gpus_in(std::string_view listing,
                                 const std::optional<std::string>& visible);

std::vector<std::string> detect_gpus();

}  // namespace braid
