// Prints, as JSON, what Cucumber's editor extension finds wrong in the given Python and feature files.
import { readFileSync } from "node:fs";
import { fileURLToPath, pathToFileURL } from "node:url";
import { ExpressionBuilder, getGherkinDiagnostics } from "@cucumber/language-service";
import { WasmParserAdapter } from "@cucumber/language-service/wasm";

const grammars = new URL("node_modules/@cucumber/language-service/dist", import.meta.url);
const parser = new WasmParserAdapter(fileURLToPath(grammars));
await parser.init();

const files = (ending) => process.argv.slice(2).filter((path) => path.endsWith(ending));
const sources = files(".py").map((path) => ({
  languageName: "python",
  uri: pathToFileURL(path).href,
  content: readFileSync(path, "utf8"),
}));
const { expressionLinks, errors } = new ExpressionBuilder(parser).build(sources, []);
const expressions = expressionLinks.map((link) => link.expression);
const marks = files(".feature").flatMap((path) => getGherkinDiagnostics(readFileSync(path, "utf8"), expressions));
console.log(JSON.stringify([...errors, ...marks].map((each) => each.message)));
