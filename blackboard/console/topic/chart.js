// Confidence over time, with a slider to any past moment. Each change takes one step of the axis,
// so a burst of reports is as readable as a slow day.

import { clock, percent } from "../ui/format.js";
import { html, useState } from "../ui/html.js";
import { series } from "../ui/indicators.js";
import { ShortValue } from "../ui/value.js";
import { useWidth } from "../ui/width.js";

const HEIGHT = 190;
const MARGIN = { left: 44, right: 12, top: 10, bottom: 24 };
const LABEL_WIDTH = 130;
const MAX_DOTS = 40;

/** The moments at which any value moved, oldest first. */
export function momentsOf(trends) {
  const times = new Map(trends.flatMap(({ points }) => points.map(({ seq, time }) => [seq, time])));
  return [...times].sort(([a], [b]) => a - b).map(([seq, time]) => ({ seq, time }));
}

/** `at` is a seq, or null for now, which is the step after the last moment. */
export function Chart({ trends, threshold, at, onPick }) {
  const [frame, width] = useWidth();
  const [hovered, setHovered] = useState(null);
  const moments = momentsOf(trends);
  const now = moments.length;
  const steps = new Map(moments.map(({ seq }, step) => [seq, step]));
  const picked =
    at === null
      ? now
      : Math.max(
          0,
          moments.findLastIndex(({ seq }) => seq <= at),
        );
  const activeStep = Math.min(hovered ?? picked, now);
  const span = Math.max(1, width - MARGIN.left - MARGIN.right);
  const x = (step) => MARGIN.left + (span * step) / now;
  const y = (share) => MARGIN.top + (HEIGHT - MARGIN.top - MARGIN.bottom) * (1 - share);
  const when = (step) => (step === now ? "Now" : clock(moments[step].time));
  const pointAt = ({ points }, step) => points.findLast(({ seq }) => steps.get(seq) <= step);
  const pick = (step) => onPick(moments[step]?.seq ?? null);
  function stepUnder({ clientX, currentTarget }) {
    const share = (clientX - currentTarget.getBoundingClientRect().left - MARGIN.left) / span;
    return Math.max(0, Math.min(now, Math.round(share * now)));
  }
  const every = Math.ceil(now / Math.max(1, Math.floor(span / LABEL_WIDTH)));
  const labelled = [...moments.keys()].filter(
    (step) => step % every === 0 && x(now) - x(step) > LABEL_WIDTH * 0.7,
  );
  function line({ points }) {
    const [start, ...rest] = points.map(({ seq, confidence }) => [
      x(steps.get(seq)),
      y(confidence),
    ]);
    return `M${start}${rest.map(([across, up]) => `H${across}V${up}`).join("")}H${x(now)}`;
  }
  return html`
    <div class="chart" ref=${frame}>
      <svg
        width=${width}
        height=${HEIGHT}
        role="img"
        aria-label="Confidence of each value over time. The slider below reads it out."
        onPointerMove=${(event) => setHovered(stepUnder(event))}
        onPointerLeave=${() => setHovered(null)}
        onClick=${(event) => pick(stepUnder(event))}
      >
        ${[0, 0.25, 0.5, 0.75, 1].map(
          (share) => html`
            <line class="grid" x1=${x(0)} x2=${x(now)} y1=${y(share)} y2=${y(share)} />
            <text x=${MARGIN.left - 8} y=${y(share) + 4} text-anchor="end">${percent(share)}</text>
          `,
        )}
        ${labelled.map(
          (step) => html`
            <text x=${x(step)} y=${HEIGHT - 6} text-anchor=${step ? "middle" : "start"}>
              ${when(step)}
            </text>
          `,
        )}
        <text x=${x(now)} y=${HEIGHT - 6} text-anchor="end">Now</text>
        <line class="threshold" x1=${x(0)} x2=${x(now)} y1=${y(threshold)} y2=${y(threshold)} />
        <line class="cursor" x1=${x(activeStep)} x2=${x(activeStep)} y1=${y(1)} y2=${y(0)} />
        ${trends.map((trend, index) => {
          const point = pointAt(trend, activeStep);
          return html`
            <g class=${series(index)}>
              ${trend.points.length > 0 && html`<path class="trend" d=${line(trend)} />`}
              ${
                now <= MAX_DOTS &&
                trend.points.map(
                  ({ seq, confidence }) => html`
                    <circle class="dot" cx=${x(steps.get(seq))} cy=${y(confidence)} r="2.5" />
                  `,
                )
              }
              ${
                point &&
                html`<circle class="dot active" cx=${x(activeStep)} cy=${y(point.confidence)} r="5" />`
              }
            </g>
          `;
        })}
      </svg>
      <input
        type="range"
        aria-label="Moment"
        aria-valuetext=${picked === now ? "Now" : `${when(picked)}, change ${picked + 1} of ${now}`}
        min="0"
        max=${now}
        value=${picked}
        onInput=${({ target }) => pick(Number(target.value))}
      />
      <ul class="legend">
        <li><strong>${when(activeStep)}</strong></li>
        ${trends.map((trend, index) => {
          const point = pointAt(trend, activeStep);
          return html`
            <li class=${series(index)}>
              <span class="swatch" />
              <${ShortValue} value=${trend.value} maxLength=${32} among=${trends.map(({ value }) => value)} />
              <strong>${point ? percent(point.confidence) : "–"}</strong>
            </li>
          `;
        })}
        <li class="end">
          <span class="swatch dashed" />
          promotion at ${percent(threshold)}
        </li>
      </ul>
    </div>
  `;
}
