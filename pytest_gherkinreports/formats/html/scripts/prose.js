// What people wrote in a feature file, in any script: phrases, descriptions and tables.

import { h, scrolling } from "./dom.js";
import { shortRows } from "./lists.js";
import { specification } from "./store.js";

const RIGHT_TO_LEFT = /[\p{sc=Hebrew}\p{sc=Arabic}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}]/u;

/** By most of its words. A browser goes by the first, which may well be a product's Latin name. */
export function directionOf(text = "") {
  if (!RIGHT_TO_LEFT.test(text)) return "ltr";
  const words = text.match(/\p{L}+/gu) ?? [];
  return 2 * words.filter((word) => RIGHT_TO_LEFT.test(word)).length >= words.length ? "rtl" : "ltr";
}

/** Text that keeps the order of its words, whatever stands around it. `content` is the text with markup. */
export function phrase(text, content = text) {
  return h("bdi", { dir: directionOf(text) }, content);
}

/** A keyword and its text. The keyword's language decides which of them comes first. */
export function keywordLine(keyword, text = "", content = text) {
  const dir = directionOf(keyword);
  const own = dir === "rtl" && RIGHT_TO_LEFT.test(text) ? content : phrase(text, content);
  return h("bdi", { dir }, h("b.keyword", keyword), own);
}

/** A block's "Keyword: name". */
export function blockTitle({ keyword, name }, content = name) {
  return keywordLine(`${keyword}: `, name, content);
}

/** A description. Its Markdown comes parsed, as [tag, attributes, ...children]: see specification.py. */
export function description(text) {
  if (!text) return null;
  const node = (each) => (Array.isArray(each) ? h(each[0], each[1], each.slice(2).map(node)) : each);
  const parsed = Object.hasOwn(specification.descriptions, text) && specification.descriptions[text];
  return h("div.description", { dir: directionOf(text) }, parsed ? parsed.map(node) : h("p", text));
}

/** A step's table, or an Examples row under its header. `draw` marks up a cell. */
export function writtenTable(rows, draw = (cell) => cell) {
  const row = (cells) =>
    h(
      "tr",
      cells.map((cell) => h("td", phrase(cell, draw(cell)))),
    );
  const attributes = { dir: directionOf(rows[0].join(" ")) };
  return scrolling(h("table.data", attributes, shortRows(rows, 30, rows[0].length, row)));
}
