// Gives a report to one of its real readers, and prints what that reader makes of it.
// Usage: node read.js READER REPORT SCRATCH_FOLDER
import { readFileSync } from "node:fs";
import { join } from "node:path";

const [reader, report, scratch] = process.argv.slice(2);
const text = (file) => readFileSync(file, "utf8");
const print = (content) => process.stdout.write(content);

function feed(printer) {
  for (const line of text(report).split("\n").filter(Boolean)) {
    printer.update(JSON.parse(line));
  }
}

const readers = {
  async "pretty-formatter"() {
    const { PrettyPrinter } = await import("@cucumber/pretty-formatter");
    feed(new PrettyPrinter({ stream: process.stdout, options: { summarise: true } }));
  },

  async "junit-xml-formatter"() {
    const { JUnitXmlPrinter } = await import("@cucumber/junit-xml-formatter");
    feed(new JUnitXmlPrinter({}, print));
  },

  async "cucumber-html-reporter"() {
    const { default: reporter } = await import("cucumber-html-reporter");
    const output = join(scratch, "page.html");
    console.log = () => {};
    reporter.generate({ theme: "bootstrap", jsonFile: report, output, launchReport: false });
    print(text(output));
  },

  async "multiple-cucumber-html-reporter"() {
    const { default: reporter } = await import("multiple-cucumber-html-reporter");
    reporter.generate({ jsonDir: report, reportPath: scratch, saveCollectedJSON: true, disableLog: true });
    print(text(join(scratch, "enriched-output.json")));
  },

  async "markdown-it"() {
    const { default: MarkdownIt } = await import("markdown-it");
    print(new MarkdownIt({ html: true }).render(text(report)));
  },
};

await readers[reader]();
