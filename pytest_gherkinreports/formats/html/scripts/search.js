// The text that the search looks through.

import { featureOf, fullName } from "./names.js";
import { report, unpack } from "./store.js";

let searchTexts;

/** For each test, all that the search looks through, in lower case. */
export function loadSearchTexts() {
  searchTexts ??= unpack("search").then(async (response) => {
    const texts = (await response.text()).split("\n");
    for (const test of report.tests) {
      const { position, id, rule, row, tags, message, failureClass } = test;
      const names = [fullName(test), id, featureOf(test)?.name, rule?.name, row?.examples.name];
      const more = [row?.cells.join(" "), tags?.join(" "), message, failureClass, texts[position]];
      texts[position] = [...names, ...more].join(" ").toLowerCase();
      // A pause now and then lets the page answer the reader meanwhile.
      if (position % 2000 === 1999) await new Promise((resume) => setTimeout(resume));
    }
    return texts;
  });
  return searchTexts;
}
