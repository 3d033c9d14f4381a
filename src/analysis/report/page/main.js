// Puts the page together, for one run or for two side by side.

function findings(run, withFigures) {
  const items = sections.filter((section) => section.finding(run)).map((section) => {
    const link = element("a", section.title);
    link.href = `#${section.id}`;
    return element("li", section.finding(run), " ", link);
  });
  const figures = headlines.filter(([, of]) => known(of(run))).map(([label, of, format]) =>
    element("div", element("b", format(run)(of(run))), element("span.note", label)));
  const cores = total(withCores(run).map((cluster) => cluster.resources.cores.has));
  if (!hasJobs(run)) items.unshift(element("li", `No job ran in this time. The site had ${counted(Math.round(cores), "core")} in ${counted(run.clusters.length, "cluster")}.`));
  return [withFigures && hasJobs(run) ? element("div.figures", ...figures) : null, element("ul", ...items)];
}

function comparison([a, b]) {
  const change = ([, of]) => {
    const part = of(b) / of(a) - 1;
    if (!known(of(a)) || !known(of(b)) || !Number.isFinite(part)) return "–";
    return Math.abs(part) < 0.0005 ? "none" : `${part > 0 ? "+" : ""}${percent(part)}`;
  };
  const value = (run) => ([, of, format]) => format(run)(of(run));
  return table([["", ([label]) => label], [`>A: ${a.label}`, value(a)], [`>B: ${b.label}`, value(b)], [">Change from A to B", change]],
    headlines.filter(([, of]) => known(of(a)) || known(of(b))));
}

function draw({ runs, is_live: isLive }) {
  const isPair = runs.length > 1;
  const label = (run, index) => (isPair ? `${"AB"[index]}: ${run.label}` : run.label);
  const section = (id, title, body, lead) => Object.assign(element("section", element("h2", title), lead,
    element("div.runs", ...runs.map((run, index) => element("div", isPair ? element("h3.run-label", label(run, index)) : null, ...body(run))))), { id });
  const place = scrollY;
  clearCharts();
  document.querySelector("header").replaceChildren(element("h1", isLive ? "Braid, live" : "Braid usage"), ...runs.map((run, index) =>
    element("p", `${label(run, index)}${run.is_simulated ? ", simulated" : ""}${run.only_user && `, only the jobs of ${run.only_user}`}: ${clock(run)(run.from)} to ${clock(run)(run.to)}, ${zoneOf(run)}`)));
  document.querySelector("main").replaceChildren(
    section("findings", "Findings", (run) => findings(run, !isPair), isPair ? comparison(runs) : null),
    ...sections.map(({ id, title, body }) => section(id, title, body)));
  scrollTo(0, place);
}

let data = JSON.parse(document.getElementById("data").textContent);
draw(data);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => draw(data));

if (data.is_live) {
  showLive(document.getElementById("live"));
  // It would undo the zoom of someone who is at the timeline. A failure shows in the live part.
  setInterval(async () => {
    if (document.hidden || document.querySelector("#timeline:hover")) return;
    data = await ask("report.json").catch(() => data);
    draw(data);
  }, 60000);
}
