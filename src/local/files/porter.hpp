// Staging, on a job's node: it brings the inputs, follows the output, and takes the results home.
#pragma once

#include "common/protocol/files.hpp"

namespace braid {

/// Answers the request and the `FinishStaging` that follows it. Anything else from the shepherd
/// ends the process at once.
[[noreturn]] void escort(int shepherd, BeginStaging request);

/// Sends what `work` returns, or its failure. False after a failure.
bool answer_with(int socket, const std::function<FileReply()>& work);

}  // namespace braid
