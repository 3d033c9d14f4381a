// The kinds of chart, all by Chart.js.

const themed = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

function palette() {
  const colours = themed("series").split(",").map((colour) => colour.trim());
  return (index) => (index >= 0 && index < colours.length ? colours[index] : themed("rest"));
}

function clearCharts() {
  Object.values(Chart.instances).forEach((drawn) => drawn.destroy());
  Object.assign(Chart.defaults, { animation: false, maintainAspectRatio: false, color: themed("faint"), borderColor: themed("rule") });
  Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
  Object.assign(Chart.defaults.plugins.legend, { align: "start", position: "bottom" });
  Object.assign(Chart.defaults.plugins.legend.labels, { boxWidth: 10, boxHeight: 10 });
}

// The chart is made once its canvas is in the page, and so has a size.
function chart(title, config, kind = "div.chart") {
  const canvas = element("canvas");
  canvas.setAttribute("role", "img");
  canvas.setAttribute("aria-label", title || "chart");
  queueMicrotask(() => new Chart(canvas, config));
  return element("div", title ? element("h3", title) : null, element(kind, canvas));
}

// Ticks fall on round times of the site's own clock.
function timeAxis(run, from = run.from, to = run.to) {
  const steps = [0.01, 0.1, 0.5, 1, 2, 5, 15, 30, 60, 120, 300, 900, 1800, 3600, 3 * 3600, 6 * 3600, 12 * 3600];
  const days = [1, 2, 7, 14, 30.4375, 61, 91.3125, 182.625, 365.25, 1826.25].map((count) => count * 86400);
  const shown = (zone) => Date.parse(new Date(from * 1000).toLocaleString("en-US", { timeZone: zone }));
  const offset = (shown(zoneOf(run)) - shown("UTC")) / 1000;
  let tell = clock(run, to - from);
  return {
    type: "linear", min: from, max: to, grid: { display: false },
    ticks: { maxRotation: 0, autoSkipPadding: 16, callback: (time) => tell(time) },
    afterBuildTicks(axis) {
      const length = axis.max - axis.min;
      const step = [...steps, ...days].find((each) => length / each <= 8) || length;
      tell = clock(run, length);
      axis.ticks = [];
      for (let count = Math.ceil((axis.min + offset) / step); count * step - offset <= axis.max; ++count)
        axis.ticks.push({ value: count * step - offset });
    },
  };
}

// Each line is { label, series, colour, ... }, with a fraction for each bin of the run's time.
function overTime(title, run, lines, { stacked = false, legend = true, most = 1 } = {}) {
  const tell = clock(run);
  const datasets = lines.map(({ label, series, colour, ...style }, index) => ({
    label,
    data: series.map((y, bin) => ({ x: run.from + ((bin + 0.5) * (run.to - run.from)) / series.length, y })),
    borderColor: colour, backgroundColor: colour, borderWidth: stacked ? 0 : 1.5, pointRadius: 0,
    fill: stacked && (index === 0 ? "origin" : "-1"),
    ...style,
  }));
  return chart(title, {
    type: "line",
    data: { datasets },
    options: {
      interaction: { mode: "index", intersect: false },
      scales: { x: timeAxis(run), y: { stacked, min: 0, max: most, ticks: { maxTicksLimit: 5, callback: percent } } },
      plugins: {
        legend: { display: legend },
        tooltip: { callbacks: { title: ([item]) => tell(item.parsed.x), label: (item) => `${item.dataset.label}: ${percent(item.parsed.y)}` } },
      },
    },
  });
}

function bars(title, rows, measure, format) {
  const shorten = (name) => (name.length > 22 ? `${name.slice(0, 21)}…` : name);
  const made = chart(title, {
    type: "bar",
    data: {
      labels: rows.map((row) => shorten(row.name)),
      datasets: [{ data: rows.map(measure), backgroundColor: palette()(0), maxBarThickness: 16 }],
    },
    options: {
      indexAxis: "y",
      scales: {
        x: { min: 0, ticks: { maxTicksLimit: 5, maxRotation: 0, callback: format } },
        y: { grid: { display: false }, ticks: { autoSkip: false } },
      },
      plugins: { legend: { display: false }, tooltip: { callbacks: { label: (item) => format(item.raw) } } },
    },
  });
  made.lastChild.style.height = `${2.5 + 1.5 * rows.length}rem`;
  return made;
}

function ratingsChart(run) {
  const colour = palette();
  const tell = clock(run);
  const isBad = (rating) => known(rating.slow) || !rating.passed;
  const points = (ratings) => ratings.map((rating) => ({ x: rating.time, y: rating.rate, rating }));
  const datasets = [...new Set(run.ratings.map((rating) => rating.cluster))].map((label, index) => ({
    label, backgroundColor: colour(index), borderColor: colour(index), pointRadius: 4,
    data: points(run.ratings.filter((rating) => rating.cluster === label && !isBad(rating))),
  }));
  if (run.ratings.some(isBad)) {
    datasets.push({
      label: "slow or failed", pointStyle: "crossRot", pointRadius: 7, borderWidth: 2, borderColor: themed("alarm"),
      backgroundColor: themed("alarm"), data: points(run.ratings.filter(isBad)),
    });
  }
  const first = Math.min(run.from, ...run.ratings.map((rating) => rating.time));
  const margin = (run.to - first) / 50;
  const label = ({ raw: { rating } }) => `${rating.node}, ${rating.kind}: ${amount(rating.rate)}, ${tell(rating.time)}`;
  return chart("GFLOP/s for each core", {
    type: "scatter",
    data: { datasets },
    options: { scales: { x: timeAxis(run, first - margin, run.to + margin), y: { min: 0, grace: "10%" } }, plugins: { tooltip: { callbacks: { label } } } },
  });
}
