// Pausing, resuming and cancelling a run.

import { ActionButton, WriteButton } from "../ui/controls.js";
import { FormDialog, ReasonField, openDialog, reasonOf } from "../ui/dialog.js";
import { html } from "../ui/html.js";
import { Icon, State, Time } from "../ui/indicators.js";
import { href } from "../ui/route.js";
import { whatFollows } from "./what-follows.js";

function CancelDialog({ run: { id, state } }) {
  async function submit(fields, connection) {
    await connection.write("cancel", { run: id, reason: reasonOf(fields), if_state: state });
    return "Run cancelled.";
  }
  return html`
    <${FormDialog} title="Cancel ${id}" verb="Cancel the run" kind="danger" submit=${submit}>
      <p>The run ends permanently. What it has already sent stays sent.</p>
      <${ReasonField} />
    <//>
  `;
}

export function RunControls({ run }) {
  const { id, state } = run;
  if (state === "finished" || state === "cancelled") return null;
  async function pause(connection) {
    await connection.write("pause", { run: id, if_state: state });
    return run.held ? "The run pauses before its next step." : "The run is paused.";
  }
  async function resume(connection) {
    await connection.write("resume", { run: id, if_state: state });
    return `Resumed. ${await whatFollows(connection, id)}`;
  }
  return html`
    ${
      state === "paused"
        ? html`<${ActionButton} kind="primary" icon="play" write=${resume}>Resume<//>`
        : html`<${ActionButton} icon="pause" write=${pause}>Pause<//>`
    }
    <${WriteButton} icon="ban" onClick=${() => openDialog(CancelDialog, { run })}>Cancel<//>
  `;
}

export function StoppedRunCard({ run }) {
  const { id, state, source, updated, waiting_for } = run;
  const address = href("run", { id });
  return html`<article class="card item">
    <span class="icon-badge warn"><${Icon} name="pause" /></span>
    <div class="item-name">
      <div class="row"><h3><a class="row-link" href=${address}>${id}</a></h3><${State} state=${state} /></div>
      <p class="muted">${source} · <${Time} time=${updated} />${waiting_for && ` · waits for ${waiting_for}`}</p>
    </div>
    <div class="row item-actions">
      ${
        state === "paused"
          ? html`<${RunControls} run=${run} />`
          : html`<a class="button" href=${address}>Correct it in the ledger</a>`
      }
    </div>
  </article>`;
}
