#include "local/keeper/leases.hpp"

#include "common/base/failure.hpp"
#include "common/os/socket.hpp"
#include "common/protocol/codec.hpp"

namespace braid {

std::vector<Berth> Leases::try_grant(int runner, const StepRequest& request) {
  auto berths = slots_.find(request);
  if (!berths) return {};
  if (!request.overlap) slots_.mark(*berths, true);
  send_frame(runner, encode(StepAnswer{Grant{attempt_, steps_++, *berths}}));
  return std::move(*berths);
}

void Leases::add(Descriptor runner, StepRequest request) {
  try {
    if (leases_.size() >= most)
      fail("a job runs or queues at most {} steps at once; use an array", most);
    std::ignore = slots_.find(request);  // one that can never run must not wait
  } catch (const Failure& failure) {
    send_frame(runner.get(), encode(StepAnswer{Refusal{failure.what()}}));
    return;
  }
  auto berths =
      request.overlap || waiting_ == 0 ? try_grant(runner.get(), request) : std::vector<Berth>{};
  if (request.overlap) return;
  if (berths.empty()) ++waiting_;
  leases_.emplace_back(std::move(runner), std::move(request), std::move(berths));
}

void Leases::grant_for_good(int runner, const StepRequest& request) { try_grant(runner, request); }

void Leases::watch(std::vector<pollfd>& events) const {
  for (const Lease& lease : leases_) events.push_back({lease.runner.get(), POLLIN, 0});
}

void Leases::release(std::span<const pollfd> events) {
  const std::size_t before = leases_.size();
  auto lease = leases_.begin();
  for (const pollfd& event : events) {
    if (event.revents == 0) {
      ++lease;
      continue;
    }
    if (lease->berths.empty()) --waiting_;
    slots_.mark(lease->berths, false);
    lease = leases_.erase(lease);
  }
  if (leases_.size() == before) return;
  for (Lease& next : leases_) {
    if (!next.berths.empty()) continue;
    next.berths = try_grant(next.runner.get(), next.request);
    if (next.berths.empty()) return;
    --waiting_;
  }
}

}  // namespace braid
