// One task, with buttons to retry or discard it.

import { ActionButton, WriteButton } from "../ui/controls.js";
import { FormDialog, openDialog } from "../ui/dialog.js";
import { count } from "../ui/format.js";
import { html } from "../ui/html.js";
import { Icon, State, Time, toneOf } from "../ui/indicators.js";
import { href, topicHref } from "../ui/route.js";
import { Prose } from "../ui/value.js";
import { Chain } from "./chain.js";

const ICONS = { parked: "repeat", dead: "skull" };

export function Cause({ event }) {
  if (!event) return html`<span class="muted">an event that is trimmed or private</span>`;
  const { type, subject, attribute } = event;
  return html`
    <span class="mono">${type}</span>
    ${subject && " on "}
    ${
      subject && attribute
        ? html`<a href=${topicHref(event)}>${subject} · ${attribute}</a>`
        : subject
    }
  `;
}

function DiscardDialog({ task, onDiscard }) {
  async function submit(_, connection) {
    await connection.write("discard_task", { id: task.id, if_updated: task.updated });
    onDiscard?.();
    return `Discarded ${task.id}.`;
  }
  return html`<${FormDialog} title="Discard ${task.id}" verb="Discard" kind="danger" submit=${submit}>
    <p><strong>${task.agent}</strong> will never run this task. This cannot be undone.</p>
    ${
      task.attempt > 0 &&
      html`<p>Approvals that it has asked for are withdrawn. What it has already sent stays sent.</p>`
    }
  <//>`;
}

export function TaskCard({ task, open, onDiscard }) {
  const { id, agent, handler, state, reason, error, attempt, updated } = task;
  const parked = state === "parked";
  async function retry(connection) {
    await connection.write("retry_task", { id, if_updated: updated });
    return `${parked ? "Released" : "Retrying"} ${id}.`;
  }
  return html`<article class="card item">
    <span class="icon-badge ${toneOf(state)}"><${Icon} name=${ICONS[state] ?? "bot"} /></span>
    <div class="item-name">
      <div class="row">
        <h3><a class="row-link" href=${href("task", { id })}>${agent} · ${handler}</a></h3>
        <${State} state=${state} />
      </div>
      <p class="muted">${id} · ${attempt > 0 && `${count(attempt, "attempt")} · `}<${Time} time=${updated} /></p>
    </div>
    <div class="row item-actions">
      ${
        (parked || state === "dead" || task.due) &&
        html`<${ActionButton} kind="primary" icon="play" write=${retry}>${parked ? "Release" : "Retry"}<//>`
      }
      ${
        state !== "done" &&
        html`<${WriteButton} icon="trash" onClick=${() => openDialog(DiscardDialog, { task, onDiscard })}>Discard<//>`
      }
    </div>
    <div class="stack compact item-body">
      <p>${reason && `${reason} `}Woken by <${Cause} event=${task.event} />.</p>
      ${task.line.length > 0 && html`<${Chain} task=${task} open=${open} />`}
      ${
        error &&
        html`<details open=${open}>
        <summary><span class="mono error-text">${error.trim().split("\n").at(-1).slice(0, 300)}</span></summary>
        <${Prose} text=${error} kind="value json" />
      </details>`
      }
    </div>
  </article>`;
}
