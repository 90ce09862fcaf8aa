// A parked task's line of causes, with its cycle drawn.

import { count, number } from "../ui/format.js";
import { classes, html } from "../ui/html.js";
import { Icon } from "../ui/indicators.js";

const ENDS_SHOWN = 3;
const MAX_ROW_NODES = 3;
const MAX_ROW_CHARS = 24;

/** Whether these agents are drawn from top to bottom, since a row would not fit a phone. */
const isTall = (agents) => agents.length > MAX_ROW_NODES || agents.join("").length > MAX_ROW_CHARS;

function Node({ agent, note, parked }) {
  return html`<span class=${classes("node", parked && "parked")}>
    <${Icon} name="bot" />
    <span><strong>${agent}</strong><span class="muted">${note}</span></span>
  </span>`;
}

const joined = (nodes) =>
  nodes.map((node, at) => html`${at > 0 && html`<span class="edge" />`}${node}`);

function Cycle({ task: { cycle, line } }) {
  const agents = cycle.slice(0, -1);
  const woken = (name) => line.filter(({ agent }) => agent === name).length;
  const nodes = agents.map(
    (agent, at) =>
      html`
      <${Node} agent=${agent} parked=${at === 0} note="woken ${count(woken(agent), "time")}" />
    `,
  );
  return html`<div class="cycle" role="img" aria-label="Cycle: ${cycle.join(" wakes ")}">
    <div class="nodes">${joined(nodes)}</div>
    <div class="return"><span><${Icon} name="pause" />parked here</span></div>
  </div>`;
}

function Line({ task: { line } }) {
  const nodes = line.map(
    ({ agent }, at) =>
      html`
      <${Node}
        agent=${agent}
        parked=${at === line.length - 1}
        note=${at === line.length - 1 ? "parked here" : `step ${at + 1}`}
      />
    `,
  );
  const skipped = nodes.length - ENDS_SHOWN;
  if (skipped > 1)
    nodes.splice(1, skipped, html`<span class="muted nowrap">${number(skipped)} more</span>`);
  return html`<div class="nodes">${joined(nodes)}</div>`;
}

export function Chain({ task, open }) {
  const agents = task.cycle.length ? task.cycle.slice(1) : task.line.map(({ agent }) => agent);
  return html`
    <div class=${classes("chain", isTall(agents) && "tall")} tabindex="0" role="group" aria-label="The chain of ${task.id}">
      <${task.cycle.length ? Cycle : Line} task=${task} />
    </div>
    <details open=${open}>
      <summary>Line of causes: ${count(task.line.length, "step")}</summary>
      <ol class="causes">
        ${task.line.map(
          ({ agent, seq, type, subject, attribute }) =>
            html`<li>
              <span class="mono">${type ?? `event ${seq}`}</span>
              ${subject && ` on ${subject}`}${attribute && ` · ${attribute}`}
              ${" woke "}<strong>${agent}</strong>
            </li>`,
        )}
      </ol>
    </details>
  `;
}
