// Form fields in which the user types a value.

import { parseValue } from "../api/json.js";
import { Field } from "./dialog.js";
import { html } from "./html.js";

/** An optional value, as JSON. Read it with `jsonOf`. */
export function JsonField({ name, label }) {
  return html`<${Field} label=${label} hint=${'As JSON, such as "text", 12 or {"id": "a1"}.'}>
    <input name=${name} class="mono" autocomplete="off" spellcheck=${false} />
  <//>`;
}

export function jsonOf(typed, what) {
  try {
    return typed?.trim() ? parseValue(typed) : undefined;
  } catch {
    throw new Error(`${what} is not JSON. Put text in double quotes.`);
  }
}

/** A value for a topic: text, or by default JSON if the values it is `like` are not all text. */
export function ValueField({ label, like, ...input }) {
  return html`<div class="stack compact">
    <${Field} label=${label}>
      <input name="typed" required pattern=".*\\S.*" autocomplete="off" spellcheck=${false} ...${input} />
    <//>
    <label class="row muted">
      <input type="checkbox" name="isJson" defaultChecked=${like.some((each) => typeof each !== "string")} />
      Read it as JSON, such as 12 or true
    </label>
  </div>`;
}

export const typedValue = ({ typed, isJson }) =>
  isJson ? jsonOf(typed, "The value") : typed.trim();
