// A conflict at a glance, for lists.

import { percent } from "../ui/format.js";
import { html } from "../ui/html.js";
import { Bar, series } from "../ui/marks.js";
import { Gist } from "../ui/value.js";

export function Leaders({ topic: { findings } }) {
  return html`<span class="leaders">
    ${findings.slice(0, 2).map(
      ({ value, confidence }, index) =>
        html`<span class=${series(index)}>
          <span class="clip"><${Gist} value=${value} against=${findings[1 - index]?.value} /></span>
          <span aria-hidden="true"><${Bar} share=${confidence} label="Confidence" /></span>
          <span class="figure">${percent(confidence)}</span>
        </span>`,
    )}
  </span>`;
}
