// The top of the results: what went wrong with the run, then failed tests by cause.

import { disclosure, h } from "./dom.js";
import { errorView } from "./errors.js";
import { newestFirst } from "./history.js";
import { groupBy, lazyBlocks, OPEN_HEIGHT, ROW_HEIGHT, shortList } from "./lists.js";
import { filterValues } from "./route.js";
import { stepList } from "./steps.js";
import { report } from "./store.js";
import { testRow } from "./tests.js";
import { description } from "./text.js";
import { count } from "./wording.js";

const TESTS_SHOWN_PER_CAUSE = 5;

export function problemsSection(isWanted = () => true) {
  // The banner has said why the run stopped; a card is for an error that goes with it.
  const problems = report.problems.filter((problem) => problem.error || problem.name !== "Run interrupted");
  const card = ({ name, message, error, step }) =>
    h(
      "section.card.cause.problem",
      h("header", h("span.class", "run"), h("h2", name)),
      h("div.content", step ? stepList([step], {}) : [description(message), error && errorView(error)]),
    );
  return problems.filter(isWanted).map(card);
}

export function failuresSection(tests, expand) {
  const groups = [...groupBy(newestFirst(tests.filter((test) => test.cause)), (test) => test.cause)];
  if (!groups.length) return null;
  groups.sort(([a], [b]) => a.id - b.id);
  const limit = groups.length === 1 && filterValues("cause").length ? Infinity : TESTS_SHOWN_PER_CAUSE;
  const heightOf = ([, members]) =>
    OPEN_HEIGHT + Math.min(members.length, limit) * (expand ? OPEN_HEIGHT : ROW_HEIGHT);
  return h(
    "section.failures",
    h("h2.section", "Failures", h("span.aside", "by cause")),
    lazyBlocks(groups, ([cause, members]) => causeCard(cause, members, limit, expand), heightOf),
  );
}

function causeCard(cause, tests, limit, expand) {
  const alike = tests.every((test) => test.message === tests[0].message);
  const row = (test) =>
    testRow(test, { context: true, open: expand || test === tests[0], message: alike ? "" : test.message });
  const header = h(
    "header",
    h("span.class", cause.failureClass || "interrupted"),
    h("h3", { title: tests[0].message }, tests[0].message || cause.headline),
    h(
      "span.aside",
      tests.length > 1 && [h("b", count(tests.length, "test")), cause.location && " · "],
      cause.location,
    ),
  );
  const rows = shortList(tests, limit, (part) =>
    lazyBlocks(part, row, () => (expand ? OPEN_HEIGHT : ROW_HEIGHT)),
  );
  return h("section.card.cause", header, rows);
}

export function runHooksSection() {
  const hooks = report.runHooks;
  if (!hooks.length) return null;
  const steps = hooks.map(({ step, worker }) =>
    worker ? { ...step, text: `${step.text ?? ""} on ${worker}` } : step,
  );
  const summary = [h("span.title", "Hooks of the run"), h("span.remark", count(hooks.length, "call"))];
  return h(
    "section.card.run-hooks",
    disclosure(".test", summary, () => stepList(steps, {})),
  );
}
