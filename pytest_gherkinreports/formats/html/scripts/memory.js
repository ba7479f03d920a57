// What the reader has opened or chosen in the view on screen. It is saved with the browser's history entry.

let choices = {};

export function recall(key, otherwise) {
  return Object.hasOwn(choices, key) ? choices[key] : otherwise;
}

export function remember(key, value) {
  choices[key] = value;
}

export function allChoices() {
  return choices;
}

export function restoreChoices(saved = {}) {
  choices = { ...saved };
}
