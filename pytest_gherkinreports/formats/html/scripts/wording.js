// Numbers, times and names as the page writes them.

const VERDICTS = ["failed", "interrupted", "flaky", "passed", "xfailed", "skipped"];
const FAILING = new Set(["failed", "interrupted", "undefined", "ambiguous", "pending"]);
const STATUS_WORDS = { xfailed: "expected to fail", xpassed: "passed unexpectedly" };

function statusWord(status) {
  return STATUS_WORDS[status] ?? status;
}

function number(value) {
  return String(value).replace(/\B(?=(\d{3})+$)/g, ",");
}

function count(value, noun) {
  return `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
}

function duration(ms) {
  if (ms < 0.05) return "<0.1 ms";
  if (ms < 999.5) return `${ms.toFixed(ms < 9.95 ? 1 : 0)} ms`;
  if (ms < 59950) return `${(ms / 1000).toFixed(ms < 9995 ? 2 : 1)} s`;
  const seconds = Math.round(ms / 1000);
  const minutes = Math.floor(seconds / 60);
  return minutes < 60
    ? `${minutes} min ${seconds % 60} s`
    : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

function byteSize(bytes) {
  if (bytes < 1024) return `${bytes} B`;
  return bytes < 2 ** 20 ? `${(bytes / 1024).toFixed(1)} KiB` : `${(bytes / 2 ** 20).toFixed(1)} MiB`;
}

function percent(part, whole) {
  return `${whole > 0 ? Math.max(0, Math.min(100, (100 * part) / whole)) : 0}%`;
}

function testName(test) {
  const name = test.name || test.keyword;
  return test.row ? `${name} #${test.row.position}` : name;
}

function fullName(test) {
  return testName(test) + (test.variant ? ` [${test.variant}]` : "") + (test.label ? ` (${test.label})` : "");
}

function testLocation(test) {
  return test.line ? `${test.path}:${test.line}` : test.path;
}

function featureOf(test) {
  return test.kind === "scenario" ? featureAt(test.path) : undefined;
}

function featureAt(path) {
  return Object.hasOwn(report.features, path) ? report.features[path] : undefined;
}

function fileTitle(path) {
  return featureAt(path)?.name || path || "Collection";
}

/** The status that stands for several tests: the gravest among them. */
function worstVerdict(tests) {
  const present = new Set(tests.map((test) => test.verdict));
  return VERDICTS.find((verdict) => present.has(verdict));
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}
