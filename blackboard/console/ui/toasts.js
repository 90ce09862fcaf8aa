// Short notifications that report the result of an action.

import { html } from "./html.js";
import { Icon, Notice } from "./indicators.js";
import { createStore } from "./store.js";

// An error stays until it is dismissed, and a "plain" toast until its caller removes it.
const DURATION_MS = { good: 5000, info: 12000 };
const MAX_TIMED = 2;

const toasts = createStore([]);

const remove = (shown) => toasts.set(toasts.get().filter((each) => each !== shown));

/** Returns a function that removes it. */
export function toast(text, tone = "good") {
  const shown = { text, tone };
  const timed = toasts.get().filter((each) => each.tone in DURATION_MS);
  timed.slice(0, -MAX_TIMED).forEach(remove);
  toasts.set([...toasts.get(), shown]);
  if (tone in DURATION_MS) setTimeout(() => remove(shown), DURATION_MS[tone]);
  return () => remove(shown);
}

export function Toasts() {
  const dismiss = (shown) => html`
    <button type="button" class="button quiet small" aria-label="Dismiss" onClick=${() => remove(shown)}>
      <${Icon} name="x" />
    </button>
  `;
  return html`<div class="toasts" role="status">
    ${toasts.use().map(
      (each) => html`
        <${Notice} key=${each} tone=${each.tone} action=${each.tone === "bad" && dismiss(each)}>
          ${each.text}
        <//>
      `,
    )}
  </div>`;
}
