// A failure as Markdown, to paste into an issue, a chat or a prompt.

import { fileTitle, fullName, testLocation } from "./names.js";
import { report } from "./store.js";
import { count, FAILING, statusWord } from "./wording.js";

export function failureMarkdown(test, attempt, rerun) {
  const { branch, revision, ciUrl } = report.environment;
  const failureClass = test.failureClass ? ` (${escapeMarkdown(test.failureClass)})` : "";
  const facts = [
    `Status: ${statusWord(test.verdict)}${failureClass}`,
    `Location: ${escapeMarkdown(testLocation(test))}`,
    revision && `Commit: ${escapeMarkdown(revision + (branch ? ` on ${branch}` : ""))}`,
    ciUrl && `Build: ${ciUrl}`,
  ];
  const steps = attempt.steps
    .filter((step) => step.kind === "step")
    .flatMap((step) => gherkinLines(step, "  "));
  const parts = [
    `### ${escapeMarkdown(`${fileTitle(test.path)} › ${fullName(test)}`)}`,
    facts
      .filter(Boolean)
      .map((fact) => `- ${fact}`)
      .join("\n"),
    steps.length && fenced([`${test.keyword}: ${test.name}`, ...steps].join("\n"), "gherkin"),
    fenced(attempt.failureText, "text"),
    failingSteps(attempt.steps).flatMap(cluesAsMarkdown),
    rerun && fenced(rerun, "sh"),
  ];
  return `${parts.flat().filter(Boolean).join("\n\n")}\n`;
}

function gherkinLines(step, indent) {
  const mark = step.status === "passed" ? "" : `  # ${statusWord(step.status)}`;
  const table = (step.table ?? []).map((cells) => `| ${cells.join(" | ")} |`);
  const docString = step.docString ? ['"""', ...step.docString.content.split("\n"), '"""'] : [];
  return [
    `${indent}${step.keyword ?? ""}${step.text ?? ""}${mark}`,
    ...[...table, ...docString].map((line) => `${indent}  ${line}`),
    ...(step.children ?? []).flatMap((child) => gherkinLines(child, `${indent}  `)),
  ];
}

function failingSteps(steps = []) {
  return steps
    .filter((step) => FAILING.has(step.status))
    .flatMap((step) => [step, ...failingSteps(step.children)]);
}

function cluesAsMarkdown(step) {
  const exchange = ({ method, url, status, error, responseBody }) =>
    [`${method} ${url} → ${status ?? error ?? "no response"}`, responseBody].filter(Boolean).join("\n");
  const clues = {
    HTTP: step.exchanges?.map(exchange).join("\n"),
    SQL: step.statements?.map(({ sql }) => sql).join("\n"),
    stdout: step.stdout,
    stderr: step.stderr,
    log: step.log,
  };
  const ending = (text) =>
    text.length > 4000 ? `[… ${count(text.length - 4000, "character")} cut …]\n${text.slice(-4000)}` : text;
  return Object.entries(clues).map(([name, text]) => text && `${name}:\n\n${fenced(ending(text), "text")}`);
}

function fenced(text, language) {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}${language}\n${text.trimEnd()}\n${fence}`;
}

function escapeMarkdown(text) {
  return text.replace(/[\\`*[\]<>&~]|\b_|_\b/g, "\\$&").replace(/\s+/g, " ");
}
