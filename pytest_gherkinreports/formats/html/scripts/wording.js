// Numbers, times and verdicts as the page writes them. The words and units come from vocabulary.py.

const vocabulary = JSON.parse(document.getElementById("vocabulary").textContent);

export const VERDICTS = vocabulary.verdicts;
export const FLAKY_SIGNS = vocabulary.flakySigns;
export const FAILING = new Set(vocabulary.failing);

export function statusWord(status) {
  return vocabulary.statusWords[status] ?? status;
}

export function changeWord(change) {
  return vocabulary.changeWords[change] ?? change;
}

export function capitalized(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function number(value) {
  return String(value).replace(/\B(?=(\d{3})+$)/g, ",");
}

export function count(value, noun) {
  return `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
}

export function duration(ms) {
  for (const [below, unit, size, decimals] of vocabulary.shortTimes) {
    if (ms < below) return `${(ms / size).toFixed(decimals)} ${unit}`;
  }
  const seconds = Math.round(ms / 1000);
  const minutes = Math.floor(seconds / 60);
  return minutes < 60
    ? `${minutes} min ${seconds % 60} s`
    : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

export function byteSize(bytes) {
  if (bytes < 1024) return `${bytes} B`;
  return bytes < 2 ** 20 ? `${(bytes / 1024).toFixed(1)} KiB` : `${(bytes / 2 ** 20).toFixed(1)} MiB`;
}

export function percent(part, whole) {
  return `${whole > 0 ? Math.max(0, Math.min(100, (100 * part) / whole)) : 0}%`;
}

/** Of a failure class: what it points to (`side`), and what it says (`meaning`). */
export function classWords(failureClass) {
  const known = Object.hasOwn(vocabulary.classes, failureClass);
  const [side, meaning] = vocabulary.classes[known ? failureClass : "*"];
  return { side, meaning };
}

/** Sorts as people do: SHOP-9 before SHOP-10. */
export const byName = new Intl.Collator("en", { numeric: true }).compare;
