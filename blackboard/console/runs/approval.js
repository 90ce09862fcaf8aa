// An approval that a run has requested.

import { WriteButton } from "../ui/controls.js";
import { FormDialog, ReasonField, openDialog, reasonOf } from "../ui/dialog.js";
import { html } from "../ui/html.js";
import { Icon, State, Time, toneOf } from "../ui/indicators.js";
import { Folded } from "../ui/layout.js";
import { href } from "../ui/route.js";
import { JsonField, jsonOf } from "../ui/value-fields.js";
import { Details, Prose, Value } from "../ui/value.js";
import { whatFollows } from "./what-follows.js";

export const runKey = ({ run, name }) => JSON.stringify([run, name]);

function DecideDialog({ approval: { run, name, details, digest }, approved }) {
  async function submit(fields, connection) {
    // The digest binds the decision to the details shown here.
    const answer = { approved, reason: reasonOf(fields), value: jsonOf(fields.value, "The value") };
    await connection.write("decide", { run, name, digest, ...answer });
    return `${approved ? "Approved" : "Denied"}. ${await whatFollows(connection, run)}`;
  }
  const verb = approved ? "Approve" : "Deny";
  const kind = approved ? "primary" : "danger";
  return html`<${FormDialog} title="${verb}: ${name}" about=${run} verb=${verb} kind=${kind} submit=${submit}>
    <p class="muted">Run <strong>${run}</strong></p>
    ${details !== null && html`<${Folded}><${Details} value=${details} /><//>`}
    <${ReasonField} />
    <${JsonField} name="value" label="A value for the run (optional)" />
  <//>`;
}

export function ApprovalCard({ approval }) {
  const { run, name, details, state, source, requested, expires, decision } = approval;
  const decide = (approved) => () => openDialog(DecideDialog, { approval, approved });
  const pending = state === "pending";
  return html`<article class="card item">
    <span class="icon-badge ${toneOf(state)}"><${Icon} name="shield-check" /></span>
    <div class="item-name">
      <div class="row"><h3>${name}</h3><${State} state=${state} /></div>
      <p class="muted">
        ${source} asked <${Time} time=${requested} /> in <a class="row-link" href=${href("run", { id: run })}>${run}</a>
        ${pending && expires && html` · expires <${Time} time=${expires} />`}
        ${decision?.by && ` · ${state} by ${decision.by}`}
      </p>
    </div>
    ${
      pending &&
      html`<div class="row item-actions">
      <${WriteButton} kind="primary" icon="check" onClick=${decide(true)}>Approve<//>
      <${WriteButton} icon="x" onClick=${decide(false)}>Deny<//>
    </div>`
    }
    <div class="stack compact item-body">
      ${decision?.reason && html`<${Prose} text=${decision.reason} />`}
      ${
        (decision?.value ?? null) !== null &&
        html`<p class="eyebrow">The value for the run</p><${Folded}><${Value} value=${decision.value} /><//>`
      }
      ${details !== null && html`<${Folded}><${Details} value=${details} /><//>`}
    </div>
  </article>`;
}
