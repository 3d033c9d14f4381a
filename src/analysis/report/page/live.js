// What `braid web` adds: the site as it is now.

async function ask(path) {
  const token = new URLSearchParams(location.search).get("token");
  const response = await fetch(path, { headers: { Authorization: `Bearer ${token}` } });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

function whyLines(why) {
  const start = (answer) => (known(answer.expected_start) ? ` It should start in ${duration(Math.max(0, answer.expected_start - why.as_of))}.` : "");
  return [
    element("p", `Job ${why.id} is ${why.state}: ${why.explanation}.${start(why)}`),
    element("ul", ...why.clusters.map((answer) => element("li", `On ${answer.cluster}, ${answer.explanation}.${start(answer)}`,
      answer.would_start_now ? ` With ${answer.would_start_now}, it would start there now.` : null))),
  ];
}

function showLive(holder) {
  const trouble = element("p.alarm");
  const [clusters, shares, queue, why] = [0, 1, 2, 3].map(() => element("div"));
  why.id = "why";
  holder.append(element("section", element("h2", "Now"), trouble, element("div.runs", clusters, shares), queue, why));
  let explained = null;

  // A table that is drawn again stays where it was scrolled to.
  function redraw(place, title, made) {
    const { scrollTop = 0, scrollLeft = 0 } = place.querySelector(".scroll") || {};
    place.replaceChildren(element("h3", title), made);
    made.scrollTo(scrollLeft, scrollTop);
  }

  async function refresh() {
    try {
      const now = await ask("now.json");
      redraw(clusters, "Clusters", table([
        ["Cluster", (row) => row.name], [">Nodes", (row) => amount(row.nodes)], [">Cores", (row) => amount(row.cores)],
        [">Busy", (row) => percent(row.allocated_cores / row.cores)], [">Speed", (row) => amount(row.speed)],
      ], now.clusters));
      redraw(shares, `Shares, with a fairness of ${percent(now.shares.length > 0 ? now.shares[0].site_fairness : 1)}`, table([
        ["Account", (row) => row.account], ["User", (row) => row.user], [">Cores", (row) => amount(row.running_cores)],
        [">Used", (row) => percent(row.usage_share)], [">Fair", (row) => percent(row.fair_share)], [">Waiting", (row) => amount(row.pending)],
      ], now.shares));
      const idOf = (job) => job.id + (known(job.array_task_id) ? `_${job.array_task_id}` : "") + (job.array_tasks ? `_[${job.array_tasks}]` : "");
      const explain = (job) => button("Why", () => {
        explained = job.id;
        refresh();
      });
      redraw(queue, now.is_cut_short ? `The queue's first ${now.jobs.length} entries` : "Queue", now.jobs.length === 0 ? note("The queue is empty.") : table([
        ["Job", idOf], ["", explain], ["Name", (job) => job.name], ["User", (job) => job.user], ["Account", (job) => job.account],
        ["State", (job) => job.state], [">Cores", (job) => amount(job.cores)], ["Cluster", (job) => job.cluster],
        ["Reason", (job) => job.reason],
      ], now.jobs));
      if (explained !== null) why.replaceChildren(...whyLines(await ask(`why/${explained}`)));
      trouble.textContent = "";
    } catch (error) {
      trouble.textContent = `This is out of date: ${error.message}`;
    }
  }

  (async function keepUp() {
    if (!document.hidden || queue.childElementCount === 0) await refresh();
    setTimeout(keepUp, 2000);
  })();
}
