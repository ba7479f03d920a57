// Starts the page, and draws the view that the URL names.

const app = document.getElementById("app");
const stage = h("div.stage");
// The list that the reader left for one test's own page, to come back to as it was.
let listLeft;
let shownView;

async function start() {
  try {
    await loadOverview();
    // The first block holds the failures that are shown open.
    const first = report.tests.find((test) => test.slot === 0);
    if (first?.cause) await detailsOf(first);
    makeCountsFilters();
    if (first) {
      fill(app, toolbar(), h("div.columns", contents(), stage));
      await startListening();
    } else {
      fill(app, problemsSection(), runHooksSection(), nothingView("This run has no tests to show."));
    }
    document.getElementById("unscripted").remove();
  } catch (error) {
    document.documentElement.classList.remove("scripted");
    app.remove();
    throw error;
  }
}

async function startListening() {
  addEventListener("hashchange", render);
  addEventListener("keydown", onShortcut);
  addEventListener("beforeprint", drawForPrinting);
  await render();
  // What the first screen can do without.
  requestAnimationFrame(() => {
    setTimeout(listTags, 50);
    setTimeout(loadSearchTexts, 50);
  });
}

async function render() {
  const hash = location.hash;
  const state = route();
  const view = Object.hasOwn(VIEWS, state.get("view")) ? state.get("view") : "results";
  updateControls(state, view);
  const tests = await matchingTests(state);
  if (hash !== location.hash) return; // The reader has typed on.
  showActiveFilters(state, tests.length);
  const own = view !== "timeline" && state.has("test");
  if (own && shownView && !shownView.own) listLeft = { ...shownView, scrollY };
  else if (shownView) forgetGaps(shownView.element);
  const back = !own && listLeft?.hash === hash ? listLeft : undefined;
  const draw = own
    ? () => ownPage(state.get("test"))
    : { results: resultsView, timeline: timelineView, slowest: slowestView }[view];
  shownView = back ?? {
    hash,
    own,
    element: h("div", tests.length || own ? draw(tests, state) : noMatchView()),
  };
  if (!own) listLeft = undefined;
  fill(stage, shownView.element);
  stage.dataset.view = own ? "test" : view;
  scrollTo(0, back ? back.scrollY : Math.min(scrollY, app.offsetTop));
}

function resultsView(tests, state) {
  const filtered = tests.length < report.tests.length;
  const expand = state.has("expand") || tests.length === 1;
  // Where the reader asked for failures alone, the files would only repeat them.
  const askedForFailures =
    ["status", "class", "cause"].some((name) => state.has(name)) && tests.every((test) => test.cause);
  return [
    (!filtered || askedForFailures) && problemsSection(),
    failuresSection(tests, expand),
    !askedForFailures && filesSection(tests, expand && !(tests.length === 1 && tests[0].cause)),
    !filtered && runHooksSection(),
  ];
}

function ownPage(id) {
  const test = report.tests.find((each) => each.id === id);
  const back = h("p.back", h("a", { href: listLeft?.hash || "#" }, "← All results"));
  if (!test) return [back, nothingView(`This run has no test ${id}.`)];
  const others = test.cause?.tests.length - 1;
  return [
    back,
    h("h2.unseen", fullName(test)),
    h(
      "section.card.file",
      fileHeader(test.path, [test]),
      test.rule && ruleHeading(test.rule),
      testRow(test, { open: true }),
    ),
    others > 0 &&
      h(
        "p.back",
        h(
          "a",
          { href: `#cause=${test.cause.id}` },
          `${count(others, "other test")} failed from the same cause`,
        ),
      ),
  ];
}

function noMatchView() {
  return nothingView("No test matches these filters.");
}

function nothingView(text) {
  return h("p.card.nothing", text);
}
