// The run's data. The overview is unpacked at once; details and attachments when they are needed.

let report;
let testsPerBlock;
const detailBlocks = new Map();
let searchTexts;
let timeline;

const fileRead = new Promise((resolve) => document.addEventListener("DOMContentLoaded", resolve));

function fromBase64(text) {
  if (Uint8Array.fromBase64) return Uint8Array.fromBase64(text);
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < binary.length; at++) bytes[at] = binary.charCodeAt(at);
  return bytes;
}

/** A Response with the contents of one of the page's compressed blocks. */
async function unpack(name) {
  const find = () => document.getElementById(`data-${name}`);
  // A block is whole once the parser has gone past it.
  if (!find()?.nextSibling) await fileRead;
  if (!find()) throw new Error("the file is cut short");
  const packed = new Response(fromBase64(find().textContent));
  return new Response(packed.body.pipeThrough(new DecompressionStream("deflate")));
}

async function loadOverview() {
  const overview = await (await unpack("overview")).json();
  ({ report, testsPerBlock } = overview);
  overview.order.forEach((position, slot) => Object.assign(report.tests[position], { position, slot }));
  report.causes.forEach((cause, index) => {
    cause.id = String(index + 1);
    for (const position of cause.tests) report.tests[position].cause = cause;
  });
}

/** A test's attempts and rerun command, or a promise of them. Printing cannot wait for a promise. */
function detailsOf(test) {
  const index = Math.floor(test.slot / testsPerBlock);
  if (!detailBlocks.has(index)) {
    const loading = unpack(`details-${index}`).then((response) => response.json());
    detailBlocks.set(index, loading);
    loading.then((block) => detailBlocks.set(index, block)).catch(() => detailBlocks.delete(index));
  }
  const block = detailBlocks.get(index);
  const pick = (tests) => tests[test.slot % testsPerBlock];
  return block instanceof Promise ? block.then(pick) : pick(block);
}

function loadTimeline() {
  return (timeline ??= unpack("timeline").then((response) => response.json()));
}

/** For each test, all that the search looks through, in lower case. */
function loadSearchTexts() {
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

async function attachmentBytes(attachment) {
  if (attachment.block == null) return fromBase64(attachment.base64);
  return (await unpack(`attachment-${attachment.block}`)).arrayBuffer();
}
