// Starts the page, and draws the view that the URL names.

import { contents, updateContents } from "./contents.js";
import {
  listTags,
  makeCountsFilters,
  onShortcut,
  showActiveFilters,
  toolbar,
  updateControls,
} from "./controls.js";
import { fill, h, nothingView } from "./dom.js";
import { problemsSection, runHooksSection } from "./failures.js";
import { matchingTests } from "./filters.js";
import { forgetGaps } from "./lists.js";
import { restoreChoices } from "./memory.js";
import { isOfThisRun, placeIn, returnTo } from "./place.js";
import { drawForPrinting, unpackForPrinting } from "./printing.js";
import { ownPage } from "./results.js";
import { route } from "./route.js";
import { loadSearchTexts } from "./search.js";
import { detailsOf, loadOverview, report } from "./store.js";
import { viewOf } from "./views.js";

const app = document.getElementById("app");
const stage = h("div.stage");
// The URL that the stage shows, once the reader is back at their place in it, and its tests.
let shownHash;
let shownTests = [];
// The list that the reader last looked at, for the link back from a test's own page.
let lastList;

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
      fill(app, toolbar(), h("div.columns", contents, stage));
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
  let saving;
  history.scrollRestoration = "manual";
  addEventListener("hashchange", render);
  addEventListener("keydown", onShortcut);
  const saveAfter = (delay) => () => {
    clearTimeout(saving);
    saving = setTimeout(savePlace, delay);
  };
  // Not on beforeunload: a change of the history at that moment stalls a navigation in Firefox.
  addEventListener("scroll", saveAfter(150));
  for (const name of ["click", "toggle"]) addEventListener(name, saveAfter(0), true);
  // Each of these may be followed by another URL.
  for (const name of ["click", "input", "change"]) addEventListener(name, savePlace, true);
  addEventListener("beforeprint", () => drawForPrinting(stage, shownTests));
  await render();
  // What the first screen can do without.
  requestAnimationFrame(() => {
    setTimeout(listTags, 50);
    setTimeout(loadSearchTexts, 50);
  });
}

function savePlace() {
  if (shownHash !== location.hash) return;
  const place = placeIn(stage);
  // Browsers allow only so many changes of the history a second.
  if (JSON.stringify(place) !== JSON.stringify(history.state)) history.replaceState(place, "");
  if (stage.dataset.view !== "test") lastList = { hash: shownHash, place };
}

async function render() {
  const hash = location.hash;
  const state = route();
  const view = viewOf(state);
  const own = view.name === "results" && state.has("test");
  const isBack = stage.dataset.view === "test" && lastList?.hash === hash;
  const place = [history.state, isBack && lastList.place].find(isOfThisRun);
  shownHash = undefined;
  updateControls(state, view);
  const matching = await matchingTests(state);
  if (hash !== location.hash) return; // The reader has typed on.
  const tests = view.wholeRun ? report.tests : matching.tests;
  showActiveFilters(state, tests.length);
  updateContents(matching);
  restoreChoices(place?.choices);
  forgetGaps(stage);
  const draw = own ? () => ownPage(state.get("test"), lastList?.hash) : view.draw;
  const isEmpty = !tests.length && !own && !view.beyondTests;
  const content = isEmpty ? nothingView("No test matches these filters.") : draw(tests, state);
  fill(stage, h("div", content));
  stage.dataset.view = own ? "test" : view.name;
  app.classList.toggle("whole-run", Boolean(view.wholeRun));
  shownTests = stage.dataset.view === "results" ? tests : [];
  unpackForPrinting(shownTests);
  if (place) await returnTo(place, stage);
  else scrollTo(0, Math.min(scrollY, app.offsetTop));
  if (hash === location.hash) shownHash = hash;
}

start();
