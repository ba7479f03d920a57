// What tests and their files are called.

import { report } from "./store.js";

export function testName(test) {
  const name = test.name || test.keyword;
  return test.row ? `${name} #${test.row.position}` : name;
}

export function fullName(test) {
  return testName(test) + (test.variant ? ` [${test.variant}]` : "") + (test.label ? ` (${test.label})` : "");
}

export function testLocation(test) {
  return test.line ? `${test.path}:${test.line}` : test.path;
}

export function featureOf(test) {
  return test.kind === "scenario" ? featureAt(test.path) : undefined;
}

export function featureAt(path) {
  return Object.hasOwn(report.features, path) ? report.features[path] : undefined;
}

export function fileTitle(path) {
  return featureAt(path)?.name || path || "Collection";
}
