// A load run: its thresholds, its headline figures, its failures, and its tables.

import { sparkline } from "./charts.js";
import { banner, disclosure, h, section, statusIcon } from "./dom.js";
import { problemsSection } from "./failures.js";
import { shortList } from "./lists.js";
import { generatorCharts, keyOf, latency, overTime, rate } from "./load_charts.js";
import { messageText } from "./prose.js";
import { hashWith } from "./route.js";
import { stepList } from "./steps.js";
import { report } from "./store.js";
import { dataTable, figureColumn, headlines } from "./tables.js";
import { count, duration, number, percent } from "./wording.js";

const SPREAD = ["p50", "p90", "p95", "p99", "max"];
const CAUSES_SHOWN = 5;
const ROWS_SHOWN = 30;

export function loadView(_, state) {
  const { load } = report;
  const chosen = load.rows.find((row) => keyOf(row) === state.get("row"));
  const scheduled = load.rows.filter((row) => row.scheduledMs || (load.shape.rate && row.starts?.due));
  return [
    problemsSection((problem) => problem.name === "Load failed"),
    thresholdsSection(load),
    load.rows.length && [
      section("Load", load.shape.text, summary(load), load.notes.map(banner)),
      failuresSection(load),
      overTime(load, chosen),
      section("Latency", "from the real start", latencyTable(load.rows)),
      scheduled.length && section("Scheduled latency", "from the due time", scheduledTable(scheduled)),
      generatorCharts(load),
    ],
  ];
}

function thresholdsSection({ thresholds }) {
  if (!thresholds.length) return null;
  const broken = thresholds.filter((each) => !each.passed);
  const cards = [...broken, ...thresholds.filter((each) => each.passed)].map(thresholdCard);
  const remark = broken.length ? `${broken.length} of ${thresholds.length} broken` : "all held";
  return section("Thresholds", remark, h("ul.thresholds", cards));
}

function thresholdCard({ expression, passed, value, limit, unit, finding }) {
  const tone = passed ? "passed" : "failed";
  const word = { ms: latency, "%": share, "": number }[unit];
  const whole = Math.max(value, limit);
  return h(
    `li.card.threshold.tone-${tone}`,
    h("div", statusIcon(tone), h("code", expression), h("b", value === null ? "no data" : word(value))),
    h(
      "span.gauge",
      h("i", { style: { width: percent(value, whole) } }),
      h("i.gauge-limit", { style: { left: percent(limit, whole) } }),
    ),
    h("p.aside", finding),
  );
}

function share(value) {
  return `${Number(value.toPrecision(3))}%`;
}

function summary({ iterations: all, shape, starts, durationMs }) {
  const among = (name, part, whole, tone) => ({
    name,
    value: number(part),
    remark: `${share((100 * part) / whole || 0)} of ${number(whole)}`,
    tone: part ? tone : "plain",
  });
  const times = (name, spread) =>
    all.count && spread && { name, value: latency(spread.p95), remark: `median ${latency(spread.p50)}` };
  return headlines([
    { name: "Iterations", value: number(all.count), remark: `in ${duration(durationMs)}` },
    {
      name: "Rate",
      value: rate(all.rate),
      remark: shape.rate && `${rate((1000 * starts.due) / durationMs || 0)} due`,
    },
    times("Scheduled p95", all.scheduledMs),
    times("Latency p95", all.latencyMs),
    among("Failed", all.failed, all.count, "failed"),
    shape.rate && among("Late starts", starts.late, starts.due, "flaky"),
    shape.rate && among("Missed starts", starts.missed, starts.due, "failed"),
  ]);
}

function failuresSection({ failures }) {
  if (!failures.length) return null;
  const cards = shortList(failures, CAUSES_SHOWN, (part) => part.map(causeCard));
  return section("Failed iterations", "by cause", cards);
}

function causeCard(cause) {
  const sample = ({ name, path, attempt, headline }) => {
    const when = `${duration(Math.max(0, attempt.startMs - report.load.startMs))} into the load`;
    const remark = h("span.remark", when, headline !== cause.headline && [": ", messageText(headline)]);
    const title = [statusIcon("failed"), h("span.title", name), remark];
    return disclosure(".test", title, () => stepList(attempt.steps, { path }));
  };
  const size = [h("b", count(cause.count, "iteration")), cause.location && ` · ${cause.location}`];
  const header = h(
    "header",
    h("span.class", cause.failureClass),
    h("h3", cause.headline),
    h("div.about", h("span", size)),
  );
  return h(
    "section.card.cause",
    header,
    cause.failures.length > 1 && waysList(cause),
    cause.samples.map(sample),
  );
}

function waysList({ count: total, failures }) {
  const way = (times, text) => h("div.way", h("b", `${number(times)} ×`), text);
  const rest = failures.reduce((left, each) => left - each.count, total);
  return h(
    "div.ways",
    failures.map((each) => way(each.count, h("code", messageText(each.headline)))),
    rest > 0 && way(rest, "other failures"),
  );
}

function nameColumn() {
  const toCharts = () => setTimeout(() => document.querySelector(".over-time").scrollIntoView(), 50);
  const cell = (row) => [
    h("span.row-kind", row.kind),
    h("a", { href: hashWith({ row: keyOf(row) }), onclick: toCharts }, row.name),
  ];
  return { name: "Name", main: true, cell };
}

function spreadColumns(field) {
  const trend = (row) => row.series[field] && sparkline(row.series[field].p95, "p95 over time");
  const word = (value, row) => (row.count ? latency(value) : "–");
  return [
    ...SPREAD.map((name) => figureColumn(name, (row) => row[field]?.[name] ?? 0, word)),
    { name: "p95 over time", cell: trend },
  ];
}

/** A count that stands out unless it is 0, and is blank for a row that has none. */
function troubleColumn(name, valueOf, tone) {
  const word = (value) => value >= 0 && h(value ? `b.tone-${tone}` : "span.aside", number(value));
  return figureColumn(name, (row) => valueOf(row) ?? -1, word);
}

function latencyTable(rows) {
  const columns = [
    nameColumn(),
    figureColumn("Count", (row) => row.count),
    figureColumn("Rate", (row) => row.rate, rate),
    troubleColumn("Failed", (row) => row.failed, "failed"),
    ...spreadColumns("latencyMs"),
  ];
  return h("div.latencies", dataTable(columns, rows, { limit: ROWS_SHOWN }));
}

function scheduledTable(rows) {
  const word = (value) => value >= 0 && number(value);
  const columns = [
    nameColumn(),
    figureColumn("Due", (row) => row.starts?.due ?? -1, word),
    troubleColumn("Late", (row) => row.starts?.late, "flaky"),
    troubleColumn("Missed", (row) => row.starts?.missed, "failed"),
    ...spreadColumns("scheduledMs"),
  ];
  return dataTable(columns, rows, { limit: ROWS_SHOWN });
}
