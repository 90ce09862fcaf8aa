// The two leading values of a topic, for lists.

import { percent } from "../ui/format.js";
import { html } from "../ui/html.js";
import { Bar, series } from "../ui/indicators.js";
import { ShortDiff } from "../ui/value.js";

export function Leaders({ topic: { findings } }) {
  return html`<span class="leaders">
    ${findings.slice(0, 2).map(
      ({ value, confidence }, index) =>
        html`<span class=${series(index)}>
          <span class="truncate"><${ShortDiff} value=${value} against=${findings[1 - index]?.value} /></span>
          <span aria-hidden="true"><${Bar} share=${confidence} label="Confidence" /></span>
          <span class="percent">${percent(confidence)}</span>
        </span>`,
    )}
  </span>`;
}
