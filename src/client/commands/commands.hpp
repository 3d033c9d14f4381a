// Each command returns its exit status. main.cpp lists them with their help.
#pragma once

#include "client/invocation.hpp"

namespace braid::commands {

// lifecycle.cpp
int up(Invocation& call);
int down(Invocation& call);
int reload(Invocation& call);
int backup(Invocation& call);

// submit.cpp
int submit(Invocation& call);

// run.cpp
int run(Invocation& call);

// jobs.cpp
int queue(Invocation& call);
int show(Invocation& call);
int why(Invocation& call);
int wait(Invocation& call);
int cancel(Invocation& call);

// changes.cpp
int hold(Invocation& call);
int release(Invocation& call);
int requeue(Invocation& call);
int update(Invocation& call);

// logs.cpp
int logs(Invocation& call);

// site.cpp
int clusters(Invocation& call);
int nodes(Invocation& call);
int shares(Invocation& call);

// top.cpp
int top(Invocation& call);

// analysis.cpp
int usage(Invocation& call);
int report(Invocation& call);
int web(Invocation& call);

// maintenance.cpp
int drain(Invocation& call);
int resume(Invocation& call);
int abandon(Invocation& call);
int reserve(Invocation& call);

// simulate.cpp
int simulate(Invocation& call);

// probe.cpp
int probe(Invocation& call);

}  // namespace braid::commands
