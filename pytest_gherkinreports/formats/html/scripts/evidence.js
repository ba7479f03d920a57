// What a step left behind.

import { attachmentView } from "./attachments.js";
import { copyButton, disclosure, h } from "./dom.js";
import { errorView } from "./errors.js";
import { lazyBlocks, shortList } from "./lists.js";
import { languageOfBody, textBlock } from "./text.js";
import { count, duration } from "./wording.js";

const OUTPUTS = ["stdout", "stderr", "log"];

export function evidenceHints(step) {
  const { children, attachments, exchanges, statements } = step;
  const hints = [
    children && count(children.length, "step"),
    attachments && count(attachments.length, "attachment"),
    exchanges &&
      (exchanges.length > 1 ? `${exchanges.length} HTTP` : `HTTP ${exchanges[0].status ?? "failed"}`),
    statements && `${statements.length} SQL`,
    ...OUTPUTS.filter((name) => step[name]),
    step.notes && count(step.notes.length, "note"),
  ];
  return hints.filter(Boolean);
}

/** With `open`, the likeliest clues are open: the last response, the SQL and the output. */
export function evidenceOf(step, open, featureLine) {
  const exchanges = step.exchanges ?? [];
  const exchange = (each) => exchangeView(each, open && each === exchanges.at(-1) && each.status);
  return [
    step.reason && h("p.reason", step.reason),
    step.error && (step.snippet ? whyUndefined(step.error) : errorView(step.error, featureLine)),
    step.snippet && snippetView(step.snippet),
    step.attachments && shortList(step.attachments, 20, (part) => part.map(attachmentView)),
    shortList(exchanges, 30, (part) => part.map(exchange)),
    step.statements && statementsView(step.statements, open),
    OUTPUTS.map((name) => step[name] && outputView(name, step[name], open)),
    step.notes?.map((note) => h("p.reason", note)),
  ];
}

/** The error's first line only repeats the step. The others name a definition that was meant for it. */
function whyUndefined(error) {
  const reasons = error.message.split("\n").slice(1).join("\n").trim();
  return reasons && h("div.error", textBlock(reasons));
}

function snippetView(snippet) {
  const caption = h(
    "div.caption",
    "Define this step with",
    copyButton("Copy snippet", () => snippet),
  );
  return h("div.panel.snippet", caption, textBlock(snippet, { language: "python" }));
}

function outputView(name, text, open) {
  const lines = text.trimEnd().split("\n");
  const preview = h("span.what.preview", lines[0].slice(0, 200));
  const summary = [
    h("span.kind", name),
    preview,
    lines.length > 1 && h("span.aside", count(lines.length, "line")),
  ];
  return disclosure(".evidence", summary, () => h("div.panel", textBlock(text)), open);
}

function exchangeView(exchange, open) {
  const bad = !exchange.status || exchange.status >= 400;
  const summary = [
    h("span.kind", "HTTP"),
    h("span.what", h("b", exchange.method), " ", exchange.url),
    h(bad ? "span.result.bad" : "span.result", String(exchange.status ?? "no response")),
    h("span.aside", duration(exchange.durationMs)),
  ];
  const half = (caption, headers, body, last) =>
    h(
      "div",
      h("div.caption", caption),
      headers &&
        h(
          "pre.headers",
          headers.map(([name, value]) => [h("b", `${name}: `), `${value}\n`]),
        ),
      body && textBlock(body, { language: languageOfBody(body), lines: 14 }),
      last && textBlock(last),
    );
  const body = () =>
    h(
      "div.panel.sides",
      half("Request", exchange.requestHeaders, exchange.requestBody),
      half("Response", exchange.responseHeaders, exchange.responseBody, exchange.error),
    );
  return disclosure(".evidence.exchange", summary, body, open);
}

function statementsView(statements, open) {
  const statement = ({ sql, parameters, error, durationMs }) =>
    h(
      "div.statement",
      h(
        "div",
        textBlock(sql, { language: "sql" }),
        parameters && h("pre.aside", parameters),
        error && h("pre.bad", error),
      ),
      h("span.time", duration(durationMs)),
    );
  const summary = [
    h("span.kind", "SQL"),
    h("span.what.preview", statements[0].sql.slice(0, 200)),
    statements.some((each) => each.error) && h("span.result.bad", "refused"),
    h("span.aside", count(statements.length, "statement")),
  ];
  const body = () =>
    h(
      "div.panel",
      shortList(statements, 10, (part) => lazyBlocks(part, statement)),
    );
  return disclosure(".evidence.statements", summary, body, open);
}
