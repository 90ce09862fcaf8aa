// Brief word of what an action did.

import { html } from "./html.js";
import { Notice } from "./marks.js";
import { createStore } from "./store.js";

const SHOWN_MS = { good: 4000, info: 12000, bad: 12000 };

const toasts = createStore([]);

export function toast(text, tone = "good") {
  const shown = { text, tone };
  toasts.set([...toasts.get().slice(-2), shown]);
  setTimeout(() => toasts.set(toasts.get().filter((each) => each !== shown)), SHOWN_MS[tone]);
}

/** Tells how a write ended, for one that needs no dialog. */
export function announce(write, done) {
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
