// A form field for an optional JSON value.

import { parseValue } from "../api/json.js";
import { Field } from "../ui/dialog.js";
import { html } from "../ui/html.js";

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
