// What holds work back: breakers, failing webhooks, and a restore.

import { useAll } from "../api/queries.js";
import { WriteButton } from "../ui/controls.js";
import { FormDialog, openDialog } from "../ui/dialog.js";
import { count } from "../ui/format.js";
import { html } from "../ui/html.js";
import { Notice, Time } from "../ui/indicators.js";
import { Folded, Loaded } from "../ui/layout.js";
import { href } from "../ui/route.js";

export function BreakerNotice({ breaker: { kind, agent, why, tasks, opened, until, state } }) {
  const next =
    until && html` ${kind === "spend" ? "Closes" : "Next probe"} <${Time} time=${until} />.`;
  return html`<${Notice} tone=${kind === "failure" ? "bad" : "warn"} icon=${kind === "loop" ? "repeat" : undefined}>
    <p>
      <strong>The ${kind} breaker holds ${count(tasks, "task")} of <a href=${href("agents", { agent })}>${agent}</a>.</strong>
      ${` ${why}`}
    </p>
    <p>Opened <${Time} time=${opened} />.${state === "half_open" ? " A probe may go through now." : next}</p>
  <//>`;
}

function WebhookNotice({ webhook: { id, url, state, failures, error, retry_at } }) {
  return html`<${Notice} tone="bad">
    <strong>The webhook ${id}, to ${url}, ${state === "disabled" ? "is disabled" : `has failed ${count(failures, "time")}`}.</strong>
    ${error && ` ${error}`}
    ${retry_at && html`<p>Next try <${Time} time=${retry_at} />.</p>`}
  <//>`;
}

function ReleaseDialog() {
  const query = useAll("held_work");
  async function submit(_, connection) {
    const { runs, tasks } = await connection.write("release_held_work");
    return `Released ${count(runs, "run")} and ${count(tasks, "task")}.`;
  }
  return html`
    <${FormDialog} title="Release the held work" verb="Release" ready=${query.data?.length > 0} submit=${submit}>
      <p>
        If the board that was exported went on with this work, it may repeat what has already been
        ${" sent. Cancel those runs and discard those tasks first."}
      </p>
      <${Loaded} query=${query}>
        ${(items) => html`<${Folded}>
          <ul>${items.map(({ kind, id, agent }) => html`<li>${kind} <strong>${id}</strong> of ${agent}</li>`)}</ul>
        <//>`}
      <//>
    <//>
  `;
}

export function Hold({ breaker, webhook }) {
  if (breaker) return html`<${BreakerNotice} breaker=${breaker} />`;
  if (webhook) return html`<${WebhookNotice} webhook=${webhook} />`;
  const review = html`<${WriteButton} kind="small" onClick=${() => openDialog(ReleaseDialog)}>Review<//>`;
  return html`<${Notice} tone="warn" icon="pause" action=${review}>
    <strong>A restore holds unfinished work.</strong> It waits until an operator releases it.
  <//>`;
}
