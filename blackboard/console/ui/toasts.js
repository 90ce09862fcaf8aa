// Short notifications that report the result of an action.

import { html } from "./html.js";
import { Notice } from "./indicators.js";
import { createStore } from "./store.js";

const DURATION_MS = { good: 4000, info: 12000, bad: 12000 };

const toasts = createStore([]);

export function toast(text, tone = "good") {
  const shown = { text, tone };
  toasts.set([...toasts.get().slice(-2), shown]);
  setTimeout(() => toasts.set(toasts.get().filter((each) => each !== shown)), DURATION_MS[tone]);
}

/** Reports the result of a write that has no dialog. */
export function toastResult(write, done) {
  write.then(
    () => toast(done),
    (error) => toast(error.message, "bad"),
  );
}

export function Toasts() {
  return html`<div class="toasts" role="status">
    ${toasts.use().map((each) => html`<${Notice} key=${each} tone=${each.tone}>${each.text}<//>`)}
  </div>`;
}
