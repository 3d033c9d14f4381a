// The report's sections. Each has a finding in plain words, if it has one, and the charts behind it.

const idleCauses = {
  no_demand: ["no demand", "no waiting job could use them"],
  memory: ["memory", "their nodes were short of memory"],
  scratch: ["scratch", "their nodes were short of scratch space"],
  gpus: ["GPUs", "the waiting jobs wanted GPUs"],
  reserved: ["a reservation", "they were kept for a larger job or for maintenance"],
  other: ["limits or fit", "the waiting jobs were at a limit, or needed other nodes"],
  down: ["a node down", "their nodes were down, drained or stopped"],
  unknown: ["not recorded", "of causes that no checkpoint recorded"],
};

const hasJobs = (run) => run.timeline.of > 0;
const withCores = (run) => run.clusters.filter((cluster) => cluster.resources.cores);
const charted = (run) => run.accounts.filter((account) => account.use);
const waited = (groups) => groups.filter((group) => known(group.mean_wait));
const isPriced = (run) => hasJobs(run) && known(run.all.cost);

function utilization(run) {
  const cores = withCores(run).map((cluster) => cluster.resources.cores);
  return total(cores.map((each) => each.has * each.mean)) / total(cores.map((each) => each.has));
}

// Each is [label, value of a run, format for a run].
const headlines = [
  ["attempts", (run) => run.all.attempts, () => amount],
  ["core-hours", (run) => run.all.core_seconds, () => hours],
  ["utilization", utilization, () => percent],
  ["mean wait", (run) => run.all.mean_wait, () => duration],
  ["mean slowdown", (run) => run.all.slowdown, () => amount],
  ["fairness", (run) => mean(run.fairness), () => percent],
  ["cost", (run) => (isPriced(run) ? run.all.cost : null), money],
];

const usedColumns = [
  [">Core-hours", (row) => hours(row.core_seconds)], [">CPU used", (row) => percent(row.cpu_used)],
  [">Memory used", (row) => percent(row.memory_used)], [">Limit used", (row) => percent(row.limit_used)],
];

const sections = [{
  id: "utilization",
  title: "Utilization",
  finding(run) {
    const clusters = withCores(run);
    if (!hasJobs(run) || clusters.length === 0) return null;
    const share = (cluster) => cluster.resources.cores.mean;
    const ends = [largest(clusters, share), largest(clusters, (cluster) => -share(cluster))];
    const [most, least] = ends.map((cluster) => `${cluster.name} (${percent(share(cluster))})`);
    return `Jobs${run.only_user && ` of ${run.only_user}`} held ${percent(utilization(run))} of the site's cores.` +
      (ends[0] === ends[1] ? "" : ` The busiest cluster was ${most}, and the quietest ${least}.`);
  },
  body(run) {
    const colour = palette();
    // Jobs that name no memory or scratch hold as much of those as of the cores, so the lines must differ in kind.
    const styles = {
      cores: { colour: colour(0), backgroundColor: `${colour(0)}55`, fill: "origin", borderWidth: 1, order: 1 },
      memory: { colour: colour(1), borderWidth: 1 },
      scratch: { colour: colour(2), borderDash: [3, 4] },
      gpus: { colour: colour(3) },
    };
    return [note("The part of each resource that jobs held."), element("div.grid", ...run.clusters.map(({ name, resources }) =>
      overTime(name, run, Object.entries(resources).map(([kind, { mean: part, series }]) => (
        { label: `${kind} ${percent(part)}`, series, ...styles[kind] })))))];
  },
}, {
  id: "idle",
  title: "Why cores stood idle",
  finding(run) {
    const causes = Object.keys(idleCauses).filter((cause) => run.idle[cause].mean >= 0.005);
    if (!hasJobs(run) || run.only_user || causes.length === 0) return null;
    causes.sort((a, b) => run.idle[b].mean - run.idle[a].mean);
    const parts = causes.slice(0, 3).map((cause, index) =>
      `${percent(run.idle[cause].mean)}${index === 0 ? " of the cores stood idle" : ""} because ${idleCauses[cause][1]}`);
    return `${parts.join("; ")}.`;
  },
  body(run) {
    if (run.only_user) return [note("This takes everyone's jobs, which only an operator can see.")];
    const colour = palette();
    const lines = Object.entries(idleCauses).map(([cause, [label]], index) => ({
      label: `${label} ${percent(run.idle[cause].mean)}`, series: run.idle[cause].series,
      colour: { no_demand: themed("rest"), down: themed("alarm"), unknown: themed("rule") }[cause] || colour(index - 1),
    }));
    const shown = lines.filter((line) => line.series.some((part) => part > 0));
    return shown.length > 0 ? [overTime(null, run, shown.reverse(), { stacked: true })] : [note("No core stood idle.")];
  },
}, {
  id: "shares",
  title: "Entitlement and use",
  finding(run) {
    const entitled = charted(run).filter((account) => account.entitlement && known(mean(account.entitlement)));
    if (entitled.length === 0 || !known(mean(run.fairness))) return null;
    const excess = (account) => mean(account.use) - mean(account.entitlement);
    const most = largest(entitled, excess);
    const over = `${most.name} held ${percent(mean(most.use))} of the cores, against an entitlement of ${percent(mean(most.entitlement))}`;
    return `Fairness was ${percent(mean(run.fairness))} on average, and ${percent(Math.min(...run.fairness.filter(known)))} at its lowest. ` +
      (excess(most) > 0.005 ? `Account ${over}.` : `None of the ${run.account_count > entitled.length ? "largest " : ""}accounts held more than its entitlement overall.`);
  },
  body(run) {
    if (!hasJobs(run)) return [note("No account has used anything.")];
    const colour = palette();
    const peak = Math.max(...charted(run).flatMap((account) => [...account.use, ...account.entitlement || []]));
    const small = charted(run).map((account, index) => overTime(account.name, run, [
      { label: "entitlement", series: account.entitlement || [], colour: themed("ink"), borderDash: [4, 3], borderWidth: 1 },
      { label: "use", series: account.use, colour: colour(index), fill: "origin", borderWidth: 0 },
    ], { legend: false, most: Math.min(1, Math.ceil(peak * 5) / 5 || 1) }));
    const which = run.account_count > small.length ? `the ${small.length} largest of ${amount(run.account_count)} accounts` : "each account";
    return [
      note(`The part of the site's cores that ${which} held, with its entitlement dashed. An account may pass that while others have no work.`),
      element("div.grid.small", ...small),
      known(mean(run.fairness))
        ? overTime("Fairness: 100% when no one who waits is behind their share", run,
          [{ label: "fairness", series: run.fairness, colour: colour(0), clip: 4 }], { legend: false })
        : note("No checkpoint in this time has the shares."),
    ];
  },
}, {
  id: "waits",
  title: "Waits",
  finding(run) {
    if (!known(run.all.mean_wait)) return null;
    const worst = (groups) => largest(waited(groups), (group) => group.mean_wait);
    const [size, account] = [worst(run.sizes), worst(charted(run))];
    const among = run.account_count > charted(run).length ? "the large account" : "account";
    const longest = [
      ...waited(run.sizes).length > 1 ? [`jobs of ${size.name} cores (${duration(size.mean_wait)})`] : [],
      ...waited(charted(run)).length > 1 ? [`${among} ${account.name} (${duration(account.mean_wait)})`] : [],
    ];
    return `Jobs waited ${duration(run.all.mean_wait)} on average, and ${duration(run.all.max_wait)} at most.` +
      (longest.length > 0 ? ` The longest means were for ${listed(longest)}.` : "");
  },
  body(run) {
    if (!known(run.all.mean_wait)) return [note("No job has started.")];
    const pair = (by, rows) => {
      const [unit, size] = unitFor(Math.max(...rows.map((row) => row.mean_wait)));
      return element("div.grid",
        bars(`Mean wait by ${by}`, rows, (row) => row.mean_wait / size, (value) => `${amount(value)} ${unit}`),
        bars(`Mean slowdown by ${by}`, rows, (row) => row.slowdown, amount));
    };
    return [
      note("A wait is from submission to first start, holds and dependencies included; jobs that have yet to start are not counted. Slowdown is wait and run over the run, or over 10 s if that is longer."),
      pair("cores", waited(run.sizes)), pair("account", waited(charted(run))),
    ];
  },
}, {
  id: "timeline",
  title: "Jobs on nodes",
  finding: () => null,
  body(run) {
    const { jobs, of, core_seconds: shown } = run.timeline;
    if (jobs.length === 0) return [note("No job has started.")];
    const cut = `These are the ${amount(jobs.length)} largest of ${counted(of, "attempt")}, with ${percent(shown / run.all.core_seconds)} ` +
      "of the core-hours. A report of a shorter time, with --from and --to, shows smaller ones.";
    return [...timeline(run), jobs.length < of ? note(cut) : null];
  },
}, {
  id: "ratings",
  title: "HPL ratings",
  finding(run) {
    if (run.ratings.length === 0) return null;
    const slow = run.ratings.filter((rating) => known(rating.slow)).sort((a, b) => a.slow - b.slow);
    if (slow.length === 0) return "No node's last HPL rating is far below its cluster's.";
    const named = slow.slice(0, 3).map((rating) => `${rating.node} (${percent(rating.slow)} of its cluster's median)`);
    return `${counted(slow.length, "node")} rated slow on HPL: ${listed([...named, ...slow.length > 3 ? ["more"] : []])}.`;
  },
  body: (run) => [run.ratings.length > 0 ? ratingsChart(run) : note("No node was probed, since the speeds were declared.")],
}, {
  id: "requests",
  title: "Requests against use",
  finding(run) {
    const [user] = run.wasteful_users;
    if (!user) return null;
    if (!known(run.all.cpu_used)) return `Jobs ran for ${percent(run.all.limit_used)} of their time limits, and those of ${user.name} left the most over.`;
    return `Jobs kept ${percent(run.all.cpu_used)} of their cores busy, and peaked at ${percent(run.all.memory_used)} of their memory. ` +
      `User ${user.name} left the most unused: ${hours(user.unused_core_seconds)} core-hours.`;
  },
  body(run) {
    if (run.wasteful_users.length === 0) return [note("Nothing that was requested went unused.")];
    const title = known(run.all.cpu_used) ? "Core-hours held and not used" : "Core-hours requested and not run";
    return [
      element("div.grid", bars(title, run.wasteful_users, (user) => user.unused_core_seconds / 3600, amount),
        element("div", element("h3", "Those users"), table([["User", (row) => row.name], ...usedColumns], run.wasteful_users))),
      element("h3", "The jobs that left the most unused"),
      table([["Job", (row) => row.id], ["Name", (row) => row.name], ["User", (row) => row.user], ...usedColumns], run.wasteful_jobs),
    ];
  },
}, {
  id: "bill",
  title: "The bill",
  finding(run) {
    const { standard_core_seconds: charge, lost_core_seconds: lost, cost } = run.all;
    if (!hasJobs(run) || run.accounts.length === 0) return null;
    const measure = (group) => (cost > 0 ? group.cost : group.standard_core_seconds);
    const most = largest(run.accounts, measure);
    return `The bill is ${isPriced(run) ? `${money(run)(cost)} for ` : ""}${hours(charge)} standard core-hours` +
      (run.account_count > 1 && charge > 0 ? `, and ${percent(measure(most) / measure(run.all))} of it is ${most.name}'s.` : ".") +
      (lost > 0 ? ` Node failures lost ${hours(lost)} core-hours, which are not charged.` : "");
  },
  body(run) {
    if (!hasJobs(run)) return [note("There is nothing to charge.")];
    const columns = [
      ["Account", (row) => row.name], [">Attempts", (row) => amount(row.attempts)], [">Core-hours", (row) => hours(row.core_seconds)],
      [">Standard core-hours", (row) => hours(row.standard_core_seconds)],
      ...run.all.memory_byte_seconds > 0 ? [[">GiB-hours", (row) => hours(row.memory_byte_seconds / 2 ** 30)]] : [],
      ...run.all.gpu_seconds > 0 ? [[">GPU-hours", (row) => hours(row.gpu_seconds)]] : [],
      ...isPriced(run) ? [[">Cost", (row) => money(run)(row.cost)]] : [],
    ];
    return [
      run.all.cost > 0 ? bars("Cost", charted(run), (row) => row.cost, amount)
        : bars("Standard core-hours", charted(run), (row) => row.standard_core_seconds / 3600, amount),
      table(columns, [{ ...run.all, name: "All accounts" }, ...run.accounts]),
      isPriced(run) ? null : note("The site file has no [prices], so there are no costs."),
      run.account_count > run.accounts.length ? note(`These are the ${amount(run.accounts.length)} largest; braid usage lists them all.`) : null,
    ];
  },
}];
