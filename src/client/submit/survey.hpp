// Finds out which clusters see a job's directory.
#pragma once

#include "client/connection.hpp"
#include "common/trust/signature.hpp"

namespace braid {

/// It makes a file in the directory for the time of the survey, since another file system may have
/// a directory of the same name. It waits only seconds for an answer.
Visibility survey(const Connection& root, const std::string& directory, const Unsurveyed& plan);

/// Sends a request about a job, with a survey first if the root asks for one.
template <class Request>
typename Request::Reply ask_surveyed(Connection& root, Request& request, JobSpec& spec) {
  root.send(request);
  ClientReply reply = root.receive();
  if (const auto* plan = std::get_if<Unsurveyed>(&reply)) {
    spec.visibility = survey(root, spec.directory, *plan);
    request.surveyed = true;
    return root.ask(std::move(request));
  }
  return std::get<typename Request::Reply>(std::move(reply));
}

inline JobId submit_job(Connection& root, Submission submission) {
  if (root.is_shared()) sign(submission);
  SubmitJob request{std::move(submission)};
  return ask_surveyed(root, request, request.submission.spec);
}

}  // namespace braid
