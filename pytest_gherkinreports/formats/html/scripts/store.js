// The run's data. The overview is unpacked at once; details and attachments when they are needed.

/** The JSON report without its timeline and its tests' attempts. It is filled before any view is drawn. */
export const report = {};
let testsPerBlock;
const detailBlocks = new Map();
let timeline;

const fileRead = new Promise((resolve) => document.addEventListener("DOMContentLoaded", resolve));

export function fromBase64(text) {
  if (Uint8Array.fromBase64) return Uint8Array.fromBase64(text);
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < binary.length; at++) bytes[at] = binary.charCodeAt(at);
  return bytes;
}

/** A Response with the contents of one of the page's compressed blocks. */
export async function unpack(name) {
  const find = () => document.getElementById(`data-${name}`);
  // A block is whole once the parser has gone past it.
  if (!find()?.nextSibling) await fileRead;
  if (!find()) throw new Error("the file is cut short");
  const packed = new Response(fromBase64(find().textContent));
  return new Response(packed.body.pipeThrough(new DecompressionStream("deflate")));
}

export async function loadOverview() {
  const overview = await (await unpack("overview")).json();
  Object.assign(report, overview.report);
  testsPerBlock = overview.testsPerBlock;
  overview.order.forEach((position, slot) => Object.assign(report.tests[position], { position, slot }));
  report.causes.forEach((cause, index) => {
    cause.id = String(index + 1);
    for (const position of cause.tests) report.tests[position].cause = cause;
  });
}

/** A test's attempts and rerun command, or a promise of them. Printing cannot wait for a promise. */
export function detailsOf(test) {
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

export function loadTimeline() {
  return (timeline ??= unpack("timeline").then((response) => response.json()));
}

export async function attachmentBytes(attachment) {
  if (attachment.block == null) return fromBase64(attachment.base64);
  return (await unpack(`attachment-${attachment.block}`)).arrayBuffer();
}
