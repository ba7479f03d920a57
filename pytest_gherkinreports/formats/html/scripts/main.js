// Starts the page, and draws the view that the URL names.

import {
  contents,
  listTags,
  makeCountsFilters,
  onShortcut,
  showActiveFilters,
  toolbar,
  updateControls,
} from "./controls.js";
import { fill, h, nothingView } from "./dom.js";
import { problemsSection, runHooksSection } from "./failures.js";
import { drawForPrinting, forgetGaps } from "./lists.js";
import { ownPage } from "./results.js";
import { matchingTests, route } from "./route.js";
import { loadSearchTexts } from "./search.js";
import { detailsOf, loadOverview, report } from "./store.js";
import { viewOf } from "./views.js";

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
    // A load is what its run was for, unless a scenario failed before it could take any.
    if (report.load && !location.hash && !report.causes.length) history.replaceState(null, "", "#view=load");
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
  const view = viewOf(state);
  updateControls(state, view);
  const tests = view.wholeRun ? report.tests : await matchingTests(state);
  if (hash !== location.hash) return; // The reader has typed on.
  showActiveFilters(state, tests.length);
  const own = !view.selects && state.has("test");
  if (own && shownView && !shownView.own) listLeft = { ...shownView, scrollY };
  else if (shownView) forgetGaps(shownView.element);
  const back = !own && listLeft?.hash === hash ? listLeft : undefined;
  const draw = own ? () => ownPage(state.get("test"), listLeft?.hash) : view.draw;
  shownView = back ?? {
    hash,
    own,
    element: h(
      "div",
      tests.length || own ? draw(tests, state) : nothingView("No test matches these filters."),
    ),
  };
  if (!own) listLeft = undefined;
  fill(stage, shownView.element);
  stage.dataset.view = own ? "test" : view.name;
  app.classList.toggle("whole-run", Boolean(view.wholeRun) && !own);
  scrollTo(0, back ? back.scrollY : Math.min(scrollY, app.offsetTop));
}

start();
