// Blocks of text and code.

import { fill, h } from "./dom.js";
import { count } from "./wording.js";

const LONGEST_HIGHLIGHTED = 50_000;
// Groups, in order: comment, key, string, number, keyword. (?!) stands for a kind that a language lacks.
const TOKEN_CLASSES = ["comment", "key", "string", "number", "word"];
const LANGUAGES = {
  json: /((?!))|("(?:\\.|[^"\\\n])*")(?=\s*:)|("(?:\\.|[^"\\\n])*")|(-?\b\d[\d.e+-]*)|\b(true|false|null)\b/g,
  python:
    /(#.*)|^\s*(@[\w.]+)|("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')|\b(\d[\d._]*)|\b(and|as|assert|async|await|class|def|elif|else|except|False|finally|for|from|if|import|in|is|lambda|None|not|or|pass|raise|return|True|try|while|with|yield)\b/gm,
  sql: /(--.*)|((?!))|('[^']*')|\b(\d[\d.]*)|\b(and|as|begin|by|commit|create|delete|from|group|in|insert|into|join|left|limit|not|null|on|or|order|returning|rollback|select|set|table|update|values|where|with)\b/gi,
};

export function highlighted(text, language) {
  if (!language || text.length > LONGEST_HIGHLIGHTED) return text;
  const parts = [];
  let end = 0;
  for (const match of text.matchAll(LANGUAGES[language])) {
    const kind = TOKEN_CLASSES[match.slice(1).findIndex((group) => group !== undefined)];
    parts.push(text.slice(end, match.index), h(`span.token-${kind}`, match[0]));
    end = match.index + match[0].length;
  }
  return [...parts, text.slice(end)];
}

/** Preformatted text. A long one shows its start, and a button for all of it. */
export function textBlock(whole, { language, lines = 24 } = {}) {
  const text = whole.replace(/\n$/, "");
  const firstLines = text.split("\n", lines + 3);
  const start = (firstLines.length > lines + 2 ? firstLines.slice(0, lines).join("\n") : text).slice(
    0,
    lines * 200,
  );
  const pre = h("pre", highlighted(start, language));
  if (start.length === text.length) return h("div.text", pre);
  const size =
    firstLines.length > lines ? count(text.split("\n").length, "line") : count(text.length, "character");
  const onclick = (event) => {
    fill(pre, highlighted(text, language));
    event.currentTarget.remove();
  };
  return h("div.text", pre, h("button.more", { onclick }, `Show all ${size}`));
}

export function languageOfBody(text) {
  return /^\s*[[{]/.test(text) ? "json" : undefined;
}

/** JSON on one line, indented. It is not parsed and written again, which would round large numbers. */
export function indentedJson(text) {
  try {
    JSON.parse(text);
  } catch {
    return text;
  }
  if (text.trim().includes("\n") || text.length > LONGEST_HIGHLIGHTED) return text;
  let depth = 0;
  const newLine = () => `\n${"  ".repeat(depth)}`;
  return text.replace(/"(?:\\.|[^"\\])*"|\{\s*\}|\[\s*\]|[[\]{},:]|\s+/g, (token) => {
    if (token === "{" || token === "[") depth++;
    if (token === "}" || token === "]") depth--;
    if ("{[,".includes(token)) return token + newLine();
    if ("}]".includes(token)) return newLine() + token;
    return token === ":" ? ": " : token.trim();
  });
}

export function description(text) {
  return text && h("p.description", text);
}
