// Which jobs need a reservation, and when its holder yields to a job whose turn has come first.
//
// An overdue holder yields to no one, so every job starts in the end.
#pragma once

#include "global/core/routing.hpp"

namespace braid {

/// False if being first is enough: the job takes the next core that comes free, or the place of a
/// hog like itself. A reservation would only keep others out.
bool needs_reservation(const Routing& waiting, std::size_t cluster);

/// Whether the job may start in the holder's room, at the risk of delaying it.
bool lets_pass(const Routing& waiting, const Job& holder, std::size_t cluster);

/// Whether the job, which cannot start either, takes the reservation over.
bool gives_up_place(const Routing& waiting, const Job& holder, std::size_t cluster);

}  // namespace braid
