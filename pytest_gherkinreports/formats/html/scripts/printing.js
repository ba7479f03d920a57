// A printout has no buttons and cannot wait, so lists are drawn whole, from data that is unpacked beforehand.

import { isShownAsText } from "./attachments.js";
import { h, section } from "./dom.js";
import { drawNow } from "./lists.js";
import { fullName, rowValues, testLocation } from "./names.js";
import { messageText } from "./prose.js";
import { attachmentBytes, detailsOf, report } from "./store.js";

const MOST_PRINTED_BLOCKS = 300;
const MOST_UNPACKED_TESTS = 3000;

/** Failures come first among the details. One block at a time, so that the page keeps answering. */
export async function unpackForPrinting() {
  const tests = report.tests.filter((test) => test.slot < MOST_UNPACKED_TESTS);
  for (const test of tests.sort((a, b) => a.slot - b.slot)) {
    for (const attempt of (await detailsOf(test)).attempts) await unpackTexts(attempt.steps);
  }
  document.documentElement.classList.add("printable");
}

async function unpackTexts(steps = []) {
  for (const { attachments = [], children } of steps) {
    for (const attachment of attachments.filter(isShownAsText)) await attachmentBytes(attachment);
    if (children) await unpackTexts(children);
  }
}

export function drawForPrinting(stage, tests) {
  for (let drawn = 0; drawn < MOST_PRINTED_BLOCKS; drawn++) {
    drawNow(stage.querySelector(".gap, .rest"));
  }
  for (const button of stage.querySelectorAll(":is(.doc-string, .message) .more")) button.click();
  // Past that limit, a failure is at least named.
  stage.querySelector(".print-only")?.remove();
  const drawn = new Set([...stage.querySelectorAll("[data-test]")].map((row) => row.dataset.test));
  const rest = tests.filter((test) => test.cause && !drawn.has(test.id));
  const line = (test) =>
    h(
      "p",
      `${testLocation(test)}: `,
      h("b", fullName(test)),
      ` ${rowValues(test)} `,
      h("code", messageText(test.message)),
    );
  if (rest.length) stage.append(h("div.print-only", section("Further failures", "", rest.map(line))));
}
