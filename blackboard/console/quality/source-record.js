// Parts of a source's record that the list of sources and a source's own page share.

import { clock, number, percent } from "../ui/format.js";
import { classes, html } from "../ui/html.js";
import { Badge } from "../ui/indicators.js";
import { href } from "../ui/route.js";

const MAX_NAMES = 4;

export function SourceBadges({ source: { muted, version, earlier } }) {
  return html`
    ${muted && html`<${Badge} tone="bad" icon="ban">muted<//>`}
    ${version && html`<${Badge}>version ${version}<//>`}
    ${earlier !== null && html`<${Badge} tone="warn" icon="rotate-ccw-clock">was ${percent(earlier)}<//>`}
  `;
}

export function LabelScore({ score }) {
  if (!score) return html`<span class="muted none">no labels</span>`;
  const right = number(score.right * score.answered);
  return html`${right} <span class="muted">right of</span> ${number(score.answered)}`;
}

export function Copies({ copies }, limit = MAX_NAMES) {
  if (!copies.length) return html`<span class="muted none">none</span>`;
  const link = (name) => html`<a class="badge warn" href=${href("source", { name })}>${name}</a>`;
  return html`<span class="row tight">
    ${copies.slice(0, limit).map(link)}
    ${copies.length > limit && html`<span class="muted">and ${number(copies.length - limit)} more</span>`}
  </span>`;
}

/** One column for each period. Those before the record restarted are grey. */
export function Periods({ history: { periods, restarted } }) {
  const isOld = ({ end }) => restarted && new Date(end) < new Date(restarted);
  const share = ({ right, answers }) => right / answers;
  return html`
    <ol class="periods">
      ${periods.map((period) => {
        const caption = `${period.right} of ${period.answers} right, ${clock(period.start)} to ${clock(period.end)}`;
        return html`<li class=${classes(isOld(period) && "series-rest")} title=${caption}>
          <span role="img" aria-label=${caption} style=${{ height: `${share(period) * 100}%` }}>
            <span>${percent(share(period))}</span>
          </span>
        </li>`;
      })}
    </ol>
    <div class="axis muted"><span>${clock(periods[0].start)}</span><span>${clock(periods.at(-1).end)}</span></div>
  `;
}
