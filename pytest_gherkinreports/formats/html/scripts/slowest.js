// Where the time went: tests, and step definitions.

const SLOWEST_SHOWN = 15;

function slowestView(tests) {
  const ran = tests.filter((test) => test.verdict !== "skipped" && test.kind !== "collection");
  if (!ran.length) return nothingView("No test ran.");
  ran.sort((a, b) => b.durationMs - a.durationMs);
  const row = (test) =>
    testRow(test, { context: true, message: "", extra: meter(test.durationMs, ran[0].durationMs) });
  const used = report.definitions.filter((definition) => definition.calls);
  return [
    h("h2.section", "Slowest tests"),
    h(
      "section.card.slowest",
      shortList(ran, SLOWEST_SHOWN, (part) => lazyBlocks(part, row)),
    ),
    used.length && [
      h("h2.section", "Slowest step definitions", h("span.aside", "in the whole run")),
      h("section.card", scrolling(definitionsTable(used))),
    ],
  ];
}

function meter(part, whole) {
  return h("span.bar", h("i", { style: { width: percent(part, whole) } }));
}

function definitionsTable(definitions) {
  const measures = {
    Calls: (each) => each.calls,
    Mean: (each) => each.totalMs / each.calls,
    Longest: (each) => each.maxMs,
    Total: (each) => each.totalMs,
  };
  const table = h("table.definitions");
  const sortBy = (chosen) => {
    const measure = measures[chosen];
    const sorted = definitions.toSorted((a, b) => measure(b) - measure(a));
    const column = (name) => {
      const onclick = () => sortBy(name).querySelector("[aria-sort] button").focus();
      return h("th.time", { "aria-sort": name === chosen && "descending" }, h("button", { onclick }, name));
    };
    const row = (each) => {
      const slowest = report.tests[each.slowestTest];
      return h(
        "tr",
        h("td.pattern", h("span", each.pattern), " ", h("code.aside", each.location)),
        h("td", meter(measure(each), measure(sorted[0]))),
        h("td.time", number(each.calls)),
        h("td.time", duration(measures.Mean(each))),
        h("td.time", h("a", { href: hashOfTest(slowest), title: fullName(slowest) }, duration(each.maxMs))),
        h("td.time", duration(each.totalMs)),
      );
    };
    const head = h(
      "tr",
      h("th", "Definition"),
      h("th", h("span.unseen", "Share")),
      Object.keys(measures).map(column),
    );
    return fill(table, h("thead", head), shortRows(sorted, SLOWEST_SHOWN, 6, row));
  };
  return sortBy("Total");
}
