// Numbers and times as words, and words as elements. Users' text only ever becomes text nodes.

const known = (value) => value !== null && value !== undefined && !Number.isNaN(value);
const orDash = (format) => (value) => (known(value) ? format(value) : "–");
const total = (values) => values.reduce((sum, value) => sum + value, 0);

function mean(values) {
  const present = values.filter(known);
  return present.length > 0 ? total(present) / present.length : null;
}

function largest(items, measure) {
  return items.reduce((best, item) => (measure(item) > measure(best) ? item : best), items[0]);
}

const amount = orDash((value) =>
  value.toLocaleString("en", Math.abs(value) >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 }));
const percent = orDash((part) => `${(100 * part).toFixed(Math.abs(part) < 0.1 && part !== 0 ? 1 : 0)}%`);
const hours = orDash((seconds) => amount(seconds / 3600));
const counted = (count, noun) => `${amount(count)} ${noun}${count === 1 ? "" : "s"}`;

const money = (run) => orDash((cost) => {
  const digits = cost > 0 && cost < 0.1 ? { maximumSignificantDigits: 2 } : { minimumFractionDigits: 2, maximumFractionDigits: 2 };
  return `${cost.toLocaleString("en", digits)} ${run.currency}`.trim();
});

const unitFor = (seconds) => [["d", 86400], ["h", 3600], ["min", 60]].find(([, size]) => seconds >= 1.5 * size) || ["s", 1];

const duration = orDash((seconds) => {
  const [unit, size] = unitFor(seconds);
  return `${(seconds / size).toLocaleString("en", { maximumSignificantDigits: seconds < 100 * size ? 2 : 3 })} ${unit}`;
});

const listed = (words) => (words.length < 2 ? words.join("") : `${words.slice(0, -1).join(", ")} and ${words[words.length - 1]}`);

// The site's zone, unless it is a bare rule, which a browser cannot follow.
function zoneOf(run) {
  try {
    return new Intl.DateTimeFormat("en", { timeZone: run.time_zone }).resolvedOptions().timeZone;
  } catch (error) {
    return "UTC";
  }
}

// Tells times as finely as suits a stretch of so many seconds, or in full.
function clock(run, seconds) {
  const day = { day: "numeric", month: "short" };
  const minute = { hour: "2-digit", minute: "2-digit" };
  const [, parts] = [
    [400 * 86400, { month: "short", year: "numeric" }],
    [5 * 86400, day],
    [86400, { ...day, ...minute }],
    [600, minute],
    [6, { ...minute, second: "2-digit" }],
    [0, { minute: "2-digit", second: "2-digit", fractionalSecondDigits: 2 }],
  ].find(([least]) => seconds >= least) || [0, { ...day, year: "numeric", ...minute, second: "2-digit" }];
  const format = new Intl.DateTimeFormat("en-GB", { ...parts, timeZone: zoneOf(run) });
  const slack = parts.day || !parts.month ? 0 : 5 * 86400; // a tick falls within days of its month's start
  return (time) => format.format((time + slack) * 1000);
}

// element("p.note", "some text", child)
function element(kind, ...children) {
  const [tag, ...classes] = kind.split(".");
  const made = document.createElement(tag);
  made.classList.add(...classes);
  made.append(...children.filter(known));
  return made;
}

const note = (text) => element("p.note", text);

// A column is [heading, cell of a row]. A heading that starts with ">" is over numbers. One that
// has nothing to say in any row is left out.
function table(offered, rows) {
  const columns = offered.filter(([, of]) => rows.some((row) => known(of(row)) && of(row) !== "" && of(row) !== "–"));
  const cell = (tag, heading, content) => element(heading.startsWith(">") ? `${tag}.number` : tag, content);
  return element("div.scroll", element("table",
    element("thead", element("tr", ...columns.map(([heading]) => cell("th", heading, heading.replace(/^>/, ""))))),
    element("tbody", ...rows.map((row) => element("tr", ...columns.map(([heading, of]) => cell("td", heading, of(row))))))));
}

function button(label, action) {
  const made = element("button", label);
  made.addEventListener("click", action);
  return made;
}
