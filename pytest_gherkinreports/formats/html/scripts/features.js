// Every test under its file, laid out as the feature file is.

import { disclosure, eventually, h, icon, scrolling, statusIcon } from "./dom.js";
import { smallStrip } from "./history.js";
import { groupBy, lazyBlocks, OPEN_HEIGHT, ROW_HEIGHT, shortRows } from "./lists.js";
import { featureAt, featureOf, fileTitle } from "./names.js";
import { detailsOf } from "./store.js";
import { badges, tagButtons, testBody, testRow, worstVerdict } from "./tests.js";
import { description } from "./text.js";
import { count, duration, number, VERDICTS } from "./wording.js";

const EXAMPLES_SHOWN = 25;

export function filesSection(tests, expand) {
  const files = [...groupBy(tests, (test) => test.path)];
  const rowHeight = expand ? OPEN_HEIGHT : ROW_HEIGHT;
  const entryHeight = ({ rows }) =>
    rows ? 200 + Math.min(rows.length, EXAMPLES_SHOWN) * rowHeight : rowHeight;
  const fileHeight = ([, members]) =>
    70 + rowHeight * (members[0].row ? Math.min(members.length, EXAMPLES_SHOWN) : members.length);
  const drawEntry = ({ test, rows, opensRule }) => {
    const known = [...(featureOf(test)?.tags ?? []), ...(test.rule?.tags ?? [])];
    const view = rows ? outlineView(rows, known, expand) : testRow(test, { known, open: expand });
    return [opensRule && ruleHeading(test.rule), view];
  };
  const card = ([path, members]) =>
    h("section.card.file", fileHeader(path, members), lazyBlocks(entriesOf(members), drawEntry, entryHeight));
  return h(
    "section.files",
    h("h2.section", "Tests", h("span.aside", "by file")),
    lazyBlocks(files, card, fileHeight),
  );
}

/** The scenarios of one file in the order of their lines, with the rows of an outline as one entry. */
function entriesOf(tests) {
  const groups = [...groupBy(tests, (test) => test.row?.outlineLine ?? test).values()];
  if (tests[0].kind === "scenario") {
    for (const rows of groups) rows.sort((a, b) => a.line - b.line);
    groups.sort(([a], [b]) => a.line - b.line);
  }
  return groups.map((rows, index) => {
    const [test] = rows;
    return {
      test,
      rows: test.row && rows,
      opensRule: test.rule && test.rule.line !== groups[index - 1]?.[0].rule?.line,
    };
  });
}

export function fileHeader(path, tests) {
  const feature = featureAt(path);
  const title = feature?.keyword
    ? [h("b.keyword", `${feature.keyword}: `), feature.name]
    : h("code", fileTitle(path));
  return h(
    "header",
    h(
      "div.file-line",
      h("h3", title),
      tagButtons(feature?.tags),
      h("code.path", feature?.keyword && path),
      tally(tests),
    ),
    description(feature?.description),
  );
}

function tally(tests) {
  const byVerdict = groupBy(tests, (test) => test.verdict);
  const present = VERDICTS.filter((verdict) => byVerdict.has(verdict));
  return h(
    "span.tally",
    present.map((verdict) => h("span", statusIcon(verdict), number(byVerdict.get(verdict).length))),
  );
}

export function ruleHeading(rule) {
  const title = h("h4", h("b.keyword", `${rule.keyword}: `), rule.name);
  return h("div.rule", h("div.file-line", title, tagButtons(rule.tags)), description(rule.description));
}

function outlineView(rows, known, expand) {
  const [first] = rows;
  const ownTags = (first.tags ?? []).filter(
    (tag) => !known.includes(tag) && !first.row.examples.tags?.includes(tag),
  );
  const summary = [
    statusIcon(worstVerdict(rows)),
    h(
      "span.title",
      h("b.keyword", `${first.keyword}: `),
      first.row.outline,
      ownTags.map((tag) => h("span.tag", tag)),
    ),
    h("span.remark", count(rows.length, "example")),
    h("span.time", duration(rows.reduce((sum, test) => sum + test.durationMs, 0))),
  ];
  const body = () => [
    description(first.description),
    eventually(detailsOf(first), ({ attempts }) => outlineSteps(attempts.at(-1).steps)),
    [...groupBy(rows, (test) => test.row.examples.line).values()].map((table) =>
      examplesTable(table, expand),
    ),
  ];
  return disclosure(".test.outline", summary, body, true);
}

function outlineSteps(steps) {
  const placeholders = (text) =>
    text.split(/(<[^<>]*>)/).map((part, index) => (index % 2 ? h("span.argument", part) : part));
  const own = steps.filter((step) => step.kind === "step" && !step.background);
  return h(
    "div.template",
    own.map((step) => h("div", h("b.keyword", step.keyword), placeholders(step.template ?? step.text ?? ""))),
  );
}

function examplesTable(tests, expand) {
  const { examples, header } = tests[0].row;
  const columns = header.length + 3;
  const heading = h(
    "div.file-line",
    h("span", h("b.keyword", `${examples.keyword}: `), examples.name),
    tagButtons(examples.tags),
  );
  const hidden = (text) => h("th", h("span.unseen", text));
  const head = h(
    "thead",
    h(
      "tr",
      hidden("Row"),
      header.map((name) => h("th", name)),
      hidden("Remark"),
      hidden("Time"),
    ),
  );
  const rows = shortRows(
    tests,
    EXAMPLES_SHOWN,
    columns,
    (test) => exampleRow(test, columns, expand),
    () => (expand ? OPEN_HEIGHT : 30),
  );
  return h("div.examples", heading, description(examples.description), scrolling(h("table", head, rows)));
}

function exampleRow(test, columns, open) {
  const button = h(
    "button",
    { "aria-expanded": "false" },
    icon("chevron"),
    statusIcon(test.verdict),
    `#${test.row.position}`,
  );
  const cell = h("td.wide", { colspan: columns });
  const details = h("tr.opened", { hidden: true }, cell);
  const toggle = () => {
    details.hidden = !details.hidden;
    button.setAttribute("aria-expanded", !details.hidden);
    if (!cell.firstChild) cell.append(h("div.body", testBody(test)));
  };
  const row = h(
    `tr.example.${test.verdict}`,
    { "data-test": test.id, onclick: toggle },
    h("td", button),
    test.row.cells.map((text) => h("td.cell", text)),
    h("td.remarks", h("div.remark", badges(test), test.message)),
    h("td.time", smallStrip(test), h("span", test.verdict !== "skipped" && duration(test.durationMs))),
  );
  if (open) toggle();
  return [row, details];
}
