// Precision against the share of topics that is promoted, as the threshold falls.

import { exactPercent, percent } from "../ui/format.js";
import { html } from "../ui/html.js";
import { Table } from "../ui/layout.js";
import { useWidth } from "../ui/width.js";

const HEIGHT = 230;
const MARGIN = { left: 44, right: 20, top: 10, bottom: 24 };
const QUARTERS = [0, 0.25, 0.5, 0.75, 1];

export const describeInterval = ([low, high]) => `${exactPercent(low)} to ${exactPercent(high)}`;

const COLUMNS = [
  { title: "Threshold", label: "Threshold", cell: ({ threshold }) => exactPercent(threshold) },
  { title: "Promoted", label: "promotes", cell: ({ promoted }) => percent(promoted) },
  { title: "Precision", label: "precision", cell: ({ precision }) => exactPercent(precision) },
  { title: "Interval", cell: ({ interval }) => describeInterval(interval) },
  { title: "Audits", label: "audits", kind: "amount", cell: ({ audits }) => audits },
];

export function Curve({ points, target }) {
  const [frame, width] = useWidth();
  const lowest = Math.min(target ?? 1, 0.99, ...points.map(({ interval }) => interval[0]));
  const range = Math.ceil((1 - lowest) * 5) / 5;
  const x = (share) => MARGIN.left + (width - MARGIN.left - MARGIN.right) * share;
  const y = (share) => MARGIN.top + ((HEIGHT - MARGIN.top - MARGIN.bottom) * (1 - share)) / range;
  const path = (some, shareOf) =>
    some.map((each) => `${x(each.promoted)},${y(shareOf(each))}`).join("L");
  const upper = path(points, ({ interval }) => interval[1]);
  const lower = path(points.toReversed(), ({ interval }) => interval[0]);
  return html`<div class="chart curve" ref=${frame}>
    <svg width=${width} height=${HEIGHT} role="img" aria-label="Precision against the share promoted. The table below has the figures.">
      ${QUARTERS.map((quarter) => {
        const share = 1 - quarter * range;
        return html`
          <line class="grid" x1=${x(0)} x2=${x(1)} y1=${y(share)} y2=${y(share)} />
          <text x=${MARGIN.left - 8} y=${y(share) + 4} text-anchor="end">${percent(share)}</text>
          <text x=${x(quarter)} y=${HEIGHT - 6} text-anchor="middle">${percent(quarter)}</text>
        `;
      })}
      <path class="band" d="M${upper}L${lower}Z" />
      ${target && html`<line class="threshold" x1=${x(0)} x2=${x(1)} y1=${y(target)} y2=${y(target)} />`}
      <path class="trend" d="M${path(points, ({ precision }) => precision)}" />
      ${points.map(
        ({
          threshold,
          promoted,
          precision,
        }) => html`<circle class="dot" cx=${x(promoted)} cy=${y(precision)} r="3.5">
          <title>From ${exactPercent(threshold)} confidence, ${percent(promoted)} are promoted and ${exactPercent(precision)} are right</title>
        </circle>`,
      )}
    </svg>
    <ul class="legend">
      <li><span class="swatch" />precision, with its 90% interval</li>
      ${target && html`<li><span class="swatch dashed" />target</li>`}
      <li class="end">share of topics promoted</li>
    </ul>
    <details>
      <summary>The figures</summary>
      <${Table} label="Thresholds" query=${{ data: points }} keyOf=${({ threshold }) => threshold} columns=${COLUMNS} />
    </details>
  </div>`;
}
