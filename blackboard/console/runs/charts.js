// A run's funnel and its timeline.

import { clock, duration, number, truncate } from "../ui/format.js";
import { html } from "../ui/html.js";
import { series, toneOf } from "../ui/indicators.js";

export function Funnel({ report }) {
  const widest = Math.max(1, report.records, ...report.stages.map(({ entered }) => entered));
  return html`
    <ol class="funnel">
      ${report.stages.map(({ name, entered, outcomes, failed, remaining }, at) => {
        const onward = report.stages
          .slice(at + 1)
          .flatMap(({ where }) => (Object.hasOwn(where, name) ? where[name] : []));
        // Where later stages take only some outcomes, the others have dropped out, and are grey.
        const parts = Object.entries(outcomes)
          .sort(([a], [b]) => onward.includes(b) - onward.includes(a))
          .map(([caption, amount], index) => {
            const dropped = onward.length > 0 && !onward.includes(caption);
            return [caption, amount, dropped ? "series-rest" : series([0, 2, 3, 1, 4][index])];
          })
          .concat([
            ["failed", failed, "bad"],
            ["remaining", remaining, "remaining"],
          ])
          .filter(([, amount]) => amount > 0);
        return html`
          <li>
            <div class="row">
              <strong>${name}</strong>
              <span class="muted end">${number(entered)} entered</span>
            </div>
            <div class="funnel-bar" aria-hidden="true">
              ${parts.map(
                ([, amount, colour]) => html`
                  <span class=${colour} style=${{ width: `${(amount / widest) * 100}%` }} />
                `,
              )}
            </div>
            <ul class="legend">
              ${parts.map(
                ([caption, amount, colour]) => html`
                  <li class=${colour}>
                    <span class="swatch" />
                    ${caption}
                    <strong>${number(amount)}</strong>
                  </li>
                `,
              )}
            </ul>
          </li>
        `;
      })}
    </ol>
  `;
}

const ENDED = ["finished", "cancelled", "failed"];
const MAX_STAGES = 8;

function lanesOf({ checkpoints, approvals, actions }, end) {
  const stages = new Map();
  const oldestFirst = checkpoints.toReversed();
  oldestFirst.forEach(({ stage, version, time }, at) => {
    const name = stage ?? "no stage";
    const until = oldestFirst[at + 1]?.time ?? end;
    const span = { caption: `Checkpoint ${version}`, from: time, until, tone: "series-0" };
    stages.set(name, [...(stages.get(name) ?? []), span]);
  });
  const spanOf = ({ name, state }, from, until) => ({
    caption: `${name}: ${state}`,
    from,
    until,
    tone: toneOf(state),
  });
  return [
    ...[...stages].slice(-MAX_STAGES),
    ["Approvals", approvals.map((each) => spanOf(each, each.requested, each.decided ?? end))],
    [
      "Actions",
      actions.map((each) =>
        spanOf(each, each.started, each.state === "running" ? end : each.updated),
      ),
    ],
  ].filter(([, spans]) => spans.length);
}

/** Maps times to the axis, shortening long gaps so that short spans stay visible. */
function scaleOf(times) {
  const moments = [...new Set(times.map((time) => +new Date(time)))].sort((a, b) => a - b);
  const gaps = moments.slice(1).map((moment, at) => moment - moments[at]);
  const longest =
    gaps.toSorted((a, b) => a - b)[Math.floor(gaps.length / 2)] * Math.max(8, gaps.length / 2);
  const places = new Map([[moments[0], 0]]);
  let length = 0;
  gaps.forEach((gap, at) => places.set(moments[at + 1], (length += Math.min(gap, longest))));
  return {
    share: (time) => places.get(+new Date(time)) / length,
    shortened: gaps.some((gap) => gap > longest),
  };
}

export function Timeline({ run, ...records }) {
  const waits = run.state === "waiting" || run.state === "running";
  const start = Date.parse(run.started);
  const times = [
    run.updated,
    ...records.actions.map(({ updated }) => updated),
    ...records.checkpoints.map(({ time }) => time),
  ];
  const end = Math.max(start + 1, waits ? Date.now() : 0, ...times.map(Date.parse));
  const whole = {
    caption: run.state,
    from: start,
    until: end,
    tone: ENDED.includes(run.state) ? toneOf(run.state) : "series-rest",
  };
  const lanes = [["Whole run", [whole]], ...lanesOf(records, end)];
  const { share, shortened } = scaleOf(
    lanes.flatMap(([, spans]) => spans.flatMap(({ from, until }) => [from, until])),
  );
  return html`
    <div class="timeline">
      ${lanes.map(
        ([name, spans]) => html`
          <span class="truncate" title=${name}>${name}</span>
          <div
            class="lane"
            role="img"
            aria-label=${truncate(spans.map(({ caption }) => caption).join("; "), 300)}
          >
            ${spans.map(
              ({ caption, from, until, tone }) => html`
                <span
                  class=${tone}
                  title="${caption}, at ${clock(from)}, for ${duration(Math.max(0, new Date(until) - new Date(from)) / 1000)}"
                  style=${{ left: `${share(from) * 100}%`, width: `${(share(until) - share(from)) * 100}%` }}
                />
              `,
            )}
          </div>
        `,
      )}
      <div class="axis muted">
        <span>${clock(start)}</span>
        <span>${duration((end - start) / 1000)}${shortened && ", long pauses shortened"}</span>
        <span>${waits ? "Now" : clock(end)}</span>
      </div>
    </div>
  `;
}
