// Long lists, drawn only where the reader looks.

import { fill, h } from "./dom.js";
import { report } from "./store.js";
import { number } from "./wording.js";

export const ROW_HEIGHT = 34;
export const OPEN_HEIGHT = 420;
const BLOCK_HEIGHT = 1000;
// In a small run, lists are drawn to this height at once, so that the browser's own search finds their text.
const SMALL_RUN = 300;
const SMALL_RUN_HEIGHT = 15_000;
const MOST_PRINTED_BLOCKS = 100;

const undrawn = new WeakMap();
const nearScreen = new IntersectionObserver(
  (entries) => entries.forEach((entry) => entry.isIntersecting && undrawn.get(entry.target)?.()),
  { rootMargin: "600px 0px" },
);

/** Blocks of items. Each but the first is a gap of about the right height until it nears the screen. */
export function lazyBlocks(items, draw, heightOf = () => ROW_HEIGHT, tag = "div") {
  const blocks = [];
  let heightToDraw = report.tests.length <= SMALL_RUN ? SMALL_RUN_HEIGHT : 1;
  for (let first = 0, end = 0; first < items.length; first = end) {
    let height = 0;
    while (end < items.length && height < BLOCK_HEIGHT) height += heightOf(items[end++]);
    const part = items.slice(first, end);
    const drawPart = () => part.map((item, index) => draw(item, first + index));
    blocks.push(heightToDraw > 0 ? h(tag, drawPart()) : gap(tag, height, drawPart));
    heightToDraw -= height;
  }
  return blocks;
}

function gap(tag, height, drawPart) {
  const block = h(`${tag}.gap`, { style: { height: `${height}px` } });
  undrawn.set(block, () => {
    undrawn.delete(block);
    nearScreen.unobserve(block);
    block.removeAttribute("class");
    block.removeAttribute("style");
    fill(block, drawPart());
  });
  nearScreen.observe(block);
  return block;
}

/** Lets go of the gaps in a view that leaves the page for good. */
export function forgetGaps(view) {
  for (const block of view.querySelectorAll(".gap")) nearScreen.unobserve(block);
}

export function drawForPrinting() {
  for (let drawn = 0; drawn < MOST_PRINTED_BLOCKS; drawn++) {
    undrawn.get(document.querySelector(".gap"))?.();
  }
}

/** The first items, and a button that adds the rest. `wrap` fits that button into a table. */
export function shortList(items, limit, drawAll, wrap = (button) => button) {
  if (items.length <= limit + 2) return drawAll(items);
  const onclick = () => {
    const rest = drawAll(items.slice(limit));
    more.replaceWith(...rest);
    rest[0].querySelector("summary, button, a")?.focus({ preventScroll: true });
  };
  const more = wrap(h("button.more", { onclick }, `Show ${number(items.length - limit)} more`));
  return [drawAll(items.slice(0, limit)), more];
}

/** The same for the rows of a table. */
export function shortRows(items, limit, columns, draw, heightOf) {
  const drawAll = (part) => lazyBlocks(part, draw, heightOf, "tbody");
  return shortList(items, limit, drawAll, (button) =>
    h("tbody", h("tr", h("td.wide", { colspan: columns }, button))),
  );
}

export function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}
