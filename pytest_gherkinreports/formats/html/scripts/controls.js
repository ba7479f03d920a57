// What surrounds the results: the counts as filters, the toolbar, the contents and the keys.

import { fill, h, icon, statusIcon } from "./dom.js";
import { groupBy, lazyBlocks, shortList } from "./lists.js";
import { featureAt, fileTitle, fullName } from "./names.js";
import { clearFilters, FILTERS, filterValues, go, hashWith, route, toggleFilter } from "./route.js";
import { report } from "./store.js";
import { worstVerdict } from "./tests.js";
import { offeredViews } from "./views.js";
import { changeWord, count, number, statusWord } from "./wording.js";

const controls = {};

function filterButton(selector, name, value, ...children) {
  const pressed = String(filterValues(name).includes(value));
  const attributes = {
    "data-filter": name,
    "data-value": value,
    "aria-pressed": pressed,
    onclick: () => toggleFilter(name, value),
  };
  return h(`button${selector}`, attributes, children);
}

export function makeCountsFilters() {
  for (const item of document.querySelectorAll("li[data-count]")) {
    const { name, value, count: amount } = item.dataset;
    const button = filterButton(".chip", name, value, [...item.firstElementChild.childNodes]);
    button.disabled = amount === "0";
    fill(item, button);
  }
}

export function toolbar() {
  const search = (event) => go({ q: event.target.value, test: null }, { replace: route().has("q") });
  const addTag = (event) => {
    toggleFilter("tag", event.target.value);
    event.target.value = "";
  };
  const expand = () => go({ expand: route().has("expand") ? null : "all" });
  Object.assign(controls, {
    views: h("nav.views", { "aria-label": "Views" }),
    search: h("input", {
      type: "search",
      placeholder: "Search names, steps and errors",
      "aria-label": "Search",
      oninput: search,
    }),
    tags: h("select", { "aria-label": "Filter by tag", onchange: addTag }, h("option", { value: "" }, "Tag")),
    expand: h("button.action", { onclick: expand }, "Expand all"),
    active: h("div.active"),
    shown: h("span.shown", { role: "status" }),
  });
  controls.tags.hidden = !report.tests.some((test) => test.tags);
  const theme = h(
    "button.action",
    { onclick: switchTheme, "aria-label": "Switch between light and dark", title: "Light or dark" },
    icon("theme"),
  );
  const field = h("label.search", icon("search"), controls.search, h("kbd", { "aria-hidden": "true" }, "/"));
  return [
    h("div.toolbar", controls.views, field, controls.tags, controls.expand, theme),
    h("div.filter-line", controls.shown, controls.active),
  ];
}

export function listTags() {
  const counts = groupBy(
    report.tests.flatMap((test) => test.tags ?? []),
    (tag) => tag,
  );
  for (const tag of [...counts.keys()].sort()) {
    controls.tags.append(h("option", { value: tag.slice(1) }, `${tag} (${number(counts.get(tag).length)})`));
  }
}

export function updateControls(state, view) {
  const link = ({ name, label }) =>
    h(
      "a",
      {
        href: hashWith({ view: name !== "results" && name, test: null }),
        "aria-current": name === view.name && "page",
      },
      label,
    );
  const hadFocus = controls.views.contains(document.activeElement);
  fill(controls.views, offeredViews().map(link));
  if (hadFocus) controls.views.querySelector("[aria-current]").focus();
  if (controls.search.value !== (state.get("q") ?? "")) controls.search.value = state.get("q") ?? "";
  controls.expand.hidden = view.name !== "results";
  controls.expand.textContent = state.has("expand") ? "Collapse all" : "Expand all";
  for (const button of document.querySelectorAll("button[data-filter]")) {
    const { filter, value } = button.dataset;
    button.setAttribute("aria-pressed", filterValues(filter, state).includes(value));
  }
}

export function showActiveFilters(state, matching) {
  const words = {
    status: statusWord,
    change: changeWord,
    tag: (tag) => `@${tag}`,
    cause: (id) => `cause ${id}`,
    q: (text) => `“${text}”`,
  };
  const pill = (name, value) => {
    const text = words[name]?.(value) ?? value;
    return h(
      "button.pill",
      { onclick: () => toggleFilter(name, value), "aria-label": `Remove the filter ${text}` },
      text,
      " ×",
    );
  };
  const pills = FILTERS.flatMap((name) => filterValues(name, state).map((value) => pill(name, value)));
  controls.shown.textContent = pills.length
    ? `${number(matching)} of ${count(report.tests.length, "test")}`
    : "";
  fill(controls.active, pills, pills.length && h("button.save", { onclick: clearFilters }, "Clear filters"));
}

/** The causes and the files, each a filter. */
export function contents() {
  const entry = (name, value, status, text, amount, title) => {
    const button = filterButton(
      ".entry",
      name,
      value,
      statusIcon(status),
      h("span.name", text),
      h("span.aside", number(amount)),
    );
    button.title = title;
    return button;
  };
  const cause = ({ id, headline, failureClass, tests }) => {
    const first = report.tests[tests[0]];
    const text = [
      h("span", headline.replace(/^[\w.]+: (?=.)/, "")),
      h("small", tests.length > 1 ? failureClass : fullName(first)),
    ];
    return entry("cause", id, first.verdict, text, tests.length, headline);
  };
  const file = ([path, tests]) =>
    entry(
      "file",
      path,
      worstVerdict(tests),
      featureAt(path)?.name || fileTitle(path).split("/").at(-1),
      tests.length,
      path,
    );
  const list = (title, items, limit, draw) =>
    items.length && [h("h2", title), shortList(items, limit, (part) => lazyBlocks(part, draw))];
  const files = [...groupBy(report.tests, (test) => test.path)];
  return h(
    "nav.contents",
    { "aria-label": "Causes and files" },
    list("Causes", report.causes, 8, cause),
    list("Files", files, 30, file),
  );
}

function switchTheme() {
  const root = document.documentElement;
  const dark = root.style.colorScheme
    ? root.style.colorScheme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  root.style.colorScheme = dark ? "light" : "dark";
}

export function onShortcut(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input, select, dialog, video"))
    return;
  if (event.key === "/") {
    event.preventDefault();
    controls.search.select();
  } else if (event.key === "j" || event.key === "k") {
    const rows = [...document.querySelectorAll(".test > summary, .example button")].filter((row) =>
      row.checkVisibility(),
    );
    const side = event.key === "j" ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING;
    const beyond = rows.filter((row) => document.activeElement.compareDocumentPosition(row) & side);
    beyond.at(event.key === "j" ? 0 : -1)?.focus();
  }
}
