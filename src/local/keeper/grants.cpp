#include "local/keeper/grants.hpp"

#include "common/base/failure.hpp"
#include "common/os/socket.hpp"
#include "common/protocol/codec.hpp"

namespace braid {

std::vector<Berth> Grants::try_grant(int runner, const StepRequest& request) {
  auto berths = slots_.find(request);
  if (!berths) return {};
  if (!request.overlap) slots_.mark(*berths, true);
  send_frame(runner, encode(StepAnswer{Grant{attempt_, steps_++, *berths}}));
  return std::move(*berths);
}

void Grants::add(Descriptor runner, StepRequest request) {
  try {
    if (holders_.size() >= most)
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
  holders_.emplace_back(std::move(runner), std::move(request), std::move(berths));
}

void Grants::grant_for_good(int runner, const StepRequest& request) { try_grant(runner, request); }

void Grants::watch(std::vector<pollfd>& events) const {
  for (const Holder& holder : holders_) events.push_back({holder.runner.get(), POLLIN, 0});
}

void Grants::release(std::span<const pollfd> events) {
  const std::size_t before = holders_.size();
  auto holder = holders_.begin();
  for (const pollfd& event : events) {
    if (event.revents == 0) {
      ++holder;
      continue;
    }
    if (holder->berths.empty()) --waiting_;
    slots_.mark(holder->berths, false);
    holder = holders_.erase(holder);
  }
  if (holders_.size() == before) return;
  for (Holder& next : holders_) {
    if (!next.berths.empty()) continue;
    next.berths = try_grant(next.runner.get(), next.request);
    if (next.berths.empty()) return;
    --waiting_;
  }
}

}  // namespace braid
