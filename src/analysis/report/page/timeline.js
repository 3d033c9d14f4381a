// Jobs on nodes over time. Each node is a lane as high as its cores, and a job's bar as its cores there.

// Gives each bar the lowest cores that are free at its start. They only picture its real ones.
function stack(lane) {
  let held = [];
  const pieces = [];
  for (const { job, cores } of lane.bars.sort((a, b) => a.job.start - b.job.start)) {
    held = held.filter((piece) => piece.job.end > job.start).sort((a, b) => a.low - b.low);
    let left = cores;
    let low = lane.low;
    for (const next of [...held, { low: lane.low + lane.cores }]) {
      const taken = Math.min(left, next.low - low);
      if (taken > 1e-6) {
        pieces.push({ job, low, high: low + taken });
        held.push(pieces[pieces.length - 1]);
        left -= taken;
      }
      low = next.high;
    }
  }
  return pieces;
}

// A job's pieces on neighbouring nodes become one.
function joined(pieces) {
  const lowest = new Map();
  return pieces.filter((piece) => {
    const above = lowest.get(piece.job);
    if (above && above.high === piece.low) above.high = piece.high;
    else lowest.set(piece.job, piece);
    return lowest.get(piece.job) === piece;
  });
}

function layOut(run) {
  const { texts } = run.timeline;
  let height = 0;
  const lanes = run.timeline.lanes.map(([cluster, node, cores]) => {
    height += cores;
    return { name: texts[node] || texts[cluster], cores, low: height - cores, bars: [] };
  });
  for (const [id, task, start, end, cores, name, user, account, state, places] of run.timeline.jobs) {
    const job = {
      id: task < 0 ? id : `${id}_${task}`, start: run.from + start, end: run.from + end, cores,
      name: texts[name], user: texts[user], account: texts[account], state: texts[state],
    };
    for (const place of places) lanes[place].bars.push({ job, cores: cores / places.length });
  }
  return { lanes, height, pieces: joined(lanes.flatMap(stack)) };
}

function painter(lanes, pieces, colourOf, drag) {
  return {
    id: "timeline",
    beforeDatasetsDraw({ ctx, chartArea: area, scales: { x, y } }) {
      ctx.save();
      ctx.beginPath();
      ctx.rect(area.left, area.top, area.width, area.height);
      ctx.clip();
      for (const { job, low, high } of pieces) {
        if (job.end < x.min || job.start > x.max) continue;
        const [left, top] = [x.getPixelForValue(job.start), y.getPixelForValue(low)];
        const inset = (size) => (size > 4 ? size - 1 : Math.max(size, 0.5));
        ctx.fillStyle = colourOf(job.account);
        ctx.fillRect(left, top, inset(x.getPixelForValue(job.end) - left), inset(y.getPixelForValue(high) - top));
      }
      ctx.fillStyle = themed("rule");
      if (lanes.length <= 100) lanes.forEach((lane) => ctx.fillRect(area.left, y.getPixelForValue(lane.low) - 1, area.width, 1));
      if (drag.to) {
        ctx.strokeStyle = themed("ink");
        ctx.strokeRect(drag.from.x, drag.from.y, drag.to.x - drag.from.x, drag.to.y - drag.from.y);
      }
      ctx.restore();
    },
  };
}

function timeline(run) {
  const { lanes, height, pieces } = layOut(run);
  const colour = palette();
  const named = run.accounts.slice(0, 8).map((account) => account.name.slice(0, 40));
  const colours = new Map(named.map((name, index) => [name, colour(index)]));
  const rest = colour(-1);
  const drag = {};
  const laneAt = (core) => lanes.find((lane) => core < lane.low + lane.cores);
  const made = chart(null, {
    type: "scatter",
    data: { datasets: [] },
    plugins: [painter(lanes, pieces, (account) => colours.get(account) || rest, drag)],
    options: {
      events: [],
      scales: {
        x: timeAxis(run),
        y: {
          reverse: true, min: 0, max: height, grid: { display: false },
          ticks: { callback: (core) => laneAt(core).name.slice(0, 16) },
          afterBuildTicks(axis) {
            const seen = lanes.filter((lane) => lane.low + lane.cores > axis.min && lane.low < axis.max);
            axis.ticks = seen.filter((lane, index) => index % Math.ceil(seen.length / 20) === 0).map((lane) => (
              { value: (Math.max(lane.low, axis.min) + Math.min(lane.low + lane.cores, axis.max)) / 2 }));
          },
        },
      },
    },
  }, "div.chart.tall");

  const canvas = made.querySelector("canvas");
  const readout = element("p.note.readout", "Point at a job to name it.");
  const tell = clock(run);
  const scales = () => Chart.getChart(canvas).scales;
  const pointOf = (event) => ({ x: event.offsetX, y: event.offsetY });

  function show(times, cores) {
    const drawn = Chart.getChart(canvas);
    Object.assign(drawn.options.scales.x, { min: Math.max(run.from, times[0]), max: Math.min(run.to, times[1]) });
    Object.assign(drawn.options.scales.y, { min: Math.max(0, cores[0]), max: Math.min(height, cores[1]) });
    drawn.update();
  }

  // By so many times the present length, from its beginning.
  function reframe(first, last) {
    const { x, y } = scales();
    const length = x.max - x.min;
    const shift = Math.max(0, run.from - (x.min + first * length)) + Math.min(0, run.to - (x.min + last * length));
    if (length * (last - first) > 0.02) show([x.min + first * length + shift, x.min + last * length + shift], [y.min, y.max]);
  }

  canvas.addEventListener("pointerdown", (event) => {
    drag.from = pointOf(event);
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", (event) => {
    if (drag.from) {
      drag.to = pointOf(event);
      Chart.getChart(canvas).draw();
      return;
    }
    const [time, core] = [scales().x.getValueForPixel(event.offsetX), scales().y.getValueForPixel(event.offsetY)];
    const found = pieces.find(({ job, low, high }) => job.start <= time && time <= job.end && low <= core && core < high);
    if (!found) return;
    const { id, name, user, account, cores, start, end, state } = found.job;
    readout.textContent = `Job ${id}${name && ` (${name})`} of ${user}, account ${account}, on ${laneAt(core).name}: ` +
      `${counted(cores, "core")} for ${duration(end - start)} from ${tell(start)}; ${state}`;
  });
  for (const ending of ["pointerup", "pointercancel"]) {
    canvas.addEventListener(ending, () => {
      const { from, to } = drag;
      drag.from = drag.to = null;
      if (!to) return;
      const range = (axis) => {
        const scale = scales()[axis];
        const ends = [from, to].map((point) => scale.getValueForPixel(point[axis])).sort((a, b) => a - b);
        const isPicked = ending === "pointerup" && Math.abs(to[axis] - from[axis]) > 12 && ends[1] > scale.min && ends[0] < scale.max;
        return isPicked ? ends : [scale.min, scale.max];
      };
      show(range("x"), range("y"));
    });
  }

  const key = [...colours, ...(run.account_count > named.length ? [["others", rest]] : [])].map(([name, fill]) => {
    const swatch = element("i");
    swatch.style.background = fill;
    return element("span", swatch, name);
  });
  return [
    element("p.note", "Drag to zoom. ", ...[
      button("In", () => reframe(0.25, 0.75)), button("Out", () => reframe(-0.5, 1.5)),
      button("Earlier", () => reframe(-0.5, 0.5)), button("Later", () => reframe(0.5, 1.5)),
      button("All", () => show([run.from, run.to], [0, height])),
    ].flatMap((each) => [each, " "])),
    made, element("p.note.key", ...key.flatMap((each) => [each, " "])), readout,
  ];
}
