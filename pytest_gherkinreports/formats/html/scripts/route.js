// The state of the page, which lives in the URL after the #.

import { changesOf } from "./history.js";
import { loadSearchTexts } from "./search.js";
import { report } from "./store.js";

export const FILTERS = ["status", "class", "change", "tag", "file", "cause", "q"];

export function route() {
  return new URLSearchParams(location.hash.slice(1));
}

/** The values of a filter. Repeat its name for several; statuses may also be joined by commas. */
export function filterValues(name, state = route()) {
  const values = state.getAll(name).filter((value) => value.trim());
  if (name === "status") return values.flatMap((value) => value.split(","));
  return name === "tag" ? values.map((value) => value.replace(/^@/, "")) : values;
}

/** The present state with some names set to a value or a list, or removed by null. */
export function hashWith(changes, state = route()) {
  for (const [name, values] of Object.entries(changes)) {
    state.delete(name);
    for (const value of [values].flat()) if (value) state.append(name, value);
  }
  // A fragment may hold these as they are, and a link to a test stays readable.
  return `#${state}`.replace(/%2F|%3A/g, decodeURIComponent);
}

export function hashOfTest(test) {
  return hashWith({ test: test.id }, new URLSearchParams());
}

export function go(changes, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", hashWith(changes));
  dispatchEvent(new Event("hashchange"));
}

export function toggleFilter(name, value) {
  const values = filterValues(name);
  const others = name === "file" || name === "cause" ? [] : values;
  go({
    [name]: values.includes(value) ? values.filter((each) => each !== value) : [...others, value],
    test: null,
    ...(document.querySelector(".whole-run") && { view: null }),
  });
}

export function clearFilters() {
  go(Object.fromEntries(FILTERS.map((name) => [name, null])));
}

/** Tests that have one of the statuses, classes, changes, files and causes, and all the tags and words. */
export async function matchingTests(state) {
  const oneOf = {
    status: (test) => test.verdict,
    class: (test) => test.failureClass,
    file: (test) => test.path,
    cause: (test) => test.cause?.id,
  };
  let tests = report.tests;
  for (const [name, valueOf] of Object.entries(oneOf)) {
    const wanted = filterValues(name, state);
    if (wanted.length) tests = tests.filter((test) => wanted.includes(valueOf(test)));
  }
  const changes = filterValues("change", state);
  if (changes.length) tests = tests.filter((test) => changesOf(test).some((each) => changes.includes(each)));
  for (const tag of filterValues("tag", state).map((name) => `@${name}`)) {
    tests = tests.filter((test) => test.tags?.includes(tag));
  }
  for (const [word, phrase] of (state.get("q") ?? "").toLowerCase().matchAll(/"([^"]*)"?|\S+/g)) {
    const texts = await loadSearchTexts();
    tests = tests.filter((test) => texts[test.position].includes(phrase ?? word));
  }
  return tests;
}
