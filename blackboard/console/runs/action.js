// A run's actions, and the dialog that resolves one whose outcome is unknown.

import { Button, WriteButton } from "../ui/controls.js";
import { Dialog, FormDialog, ReasonField, openDialog, reasonOf } from "../ui/dialog.js";
import { clock, count } from "../ui/format.js";
import { html, useState } from "../ui/html.js";
import { Badge, Icon, Notice, State, Time } from "../ui/indicators.js";
import { FieldList } from "../ui/layout.js";
import { href } from "../ui/route.js";
import { JsonField, jsonOf } from "../ui/value-fields.js";
import { Prose, ShortValue, Value } from "../ui/value.js";
import { whatFollows } from "./what-follows.js";

const outcomesOf = ({ state, amended }) => [
  [true, "It happened", "It is recorded as done, and never sent again."],
  [
    false,
    "It did not happen",
    state === "succeeded" || amended
      ? "It is recorded as failed. Since it once succeeded, it is not sent again."
      : "It is recorded as failed, and the run may send it again.",
  ],
];

function ActionFields({ action: { run, to, key, returns }, withRun }) {
  return html`<${FieldList} fields=${[
    ["Run", withRun && run],
    ["To", to],
    ["Its result must be", returns && html`<span class="mono">${returns}</span>`],
    ["Idempotency key", html`<span class="mono">${key}</span>`],
  ]} />`;
}

function ResolveDialog({ action }) {
  const { run, name, returns, state } = action;
  const verb = state === "unknown" ? "Resolve" : "Correct";
  const [succeeded, setSucceeded] = useState(null);
  async function submit(fields, connection) {
    const resolution = {
      succeeded,
      reason: reasonOf(fields),
      result: jsonOf(fields.result, "The result"),
      if_updated: action.updated,
    };
    await connection.write("resolve_action", { run, name, ...resolution });
    return `Recorded as ${succeeded ? "succeeded" : "failed"}. ${await whatFollows(connection, run)}`;
  }
  return html`
    <${FormDialog}
      title="${verb}: ${name}"
      about=${run}
      verb=${verb}
      ready=${succeeded !== null}
      submit=${submit}
    >
      <p>
        Look at the destination first. If you say it did not happen and it did, it may happen twice.
      </p>
      <${ActionFields} action=${action} withRun />
      ${state === "succeeded" && html`<p class="muted">Its result is now <${ShortValue} value=${action.result} />.</p>`}
      <fieldset class="options">
        <legend>What you found</legend>
        ${outcomesOf(action).map(
          ([outcome, caption, effect]) => html`
            <label class="option">
              <input
                type="radio"
                name="outcome"
                data-first
                onChange=${() => setSucceeded(outcome)}
              />
              <span>
                <strong>${caption}</strong>
                <span class="muted block">${effect}</span>
              </span>
            </label>
          `,
        )}
      </fieldset>
      <${ReasonField} />
      ${
        succeeded &&
        html`<${JsonField} name="result" label="The result that the run gets (${returns ?? "optional"})" />`
      }
    <//>
  `;
}

function Resolve({ action, kind }) {
  return html`
    <${WriteButton} kind=${kind} onClick=${() => openDialog(ResolveDialog, { action })}>
      ${action.state === "unknown" ? "Resolve" : "Correct"}
    <//>
  `;
}

export function UnknownActionCard({ action }) {
  const { run, name, error, attempts, updated } = action;
  return html`<article class="card item">
    <span class="icon-badge warn"><${Icon} name="circle-question-mark" /></span>
    <div class="item-name">
      <div class="row"><h3>${name}</h3><${State} state="unknown" /></div>
      <p class="muted">
        ${count(attempts, "attempt")} in <a class="row-link" href=${href("run", { id: run })}>${run}</a>
        ${" · "}<${Time} time=${updated} />
      </p>
    </div>
    <div class="row item-actions"><${Resolve} action=${action} kind="primary" /></div>
    <div class="stack compact item-body">
      ${error && html`<${Prose} text=${error} />`}
      <${ActionFields} action=${action} />
    </div>
  </article>`;
}

function AttemptsDialog({ action }) {
  return html`
    <${Dialog} title=${action.name}>
      <div class="dialog-body" tabindex="0">
        ${
          action.duplicated &&
          html`
            <${Notice} tone="bad">Two attempts returned a receipt, so it may have happened twice.<//>
          `
        }
        <${ActionFields} action=${action} />
        ${action.result !== null && html`<${Value} value=${action.result} />`}
        <ol class="events">
          ${action.history.map(
            ({ number, state, source, started, error, status_code, settled_by, late }) => html`
              <li>
                <div class="row">
                  <strong>Attempt ${number}</strong>
                  <${State} state=${state} />
                  ${late && html`<${Badge} tone="warn">late receipt<//>`}
                  ${status_code !== null && html`<${Badge}>status ${status_code}<//>`}
                </div>
                <p class="muted">
                  ${source} at ${clock(started)}${settled_by && ` · settled by ${settled_by}`}
                </p>
                ${error && html`<${Prose} text=${error} />`}
              </li>
            `,
          )}
        </ol>
      </div>
    <//>
  `;
}

export const LEDGER_COLUMNS = [
  {
    title: "Action",
    cell: ({ name, to }) =>
      html`
      <strong>${name}</strong>
      ${to && !name.includes(to) && html`<p class="muted">to ${to}</p>`}
    `,
  },
  {
    title: "State",
    cell: ({ state, duplicated, amended, history }) =>
      html`<span class="row tight">
        <${State} state=${state} />
        ${duplicated && html`<${Badge} tone="bad">two receipts<//>`}
        ${amended && html`<${Badge}>amended<//>`}
        ${history.at(-1)?.settled_by && html`<${Badge}>by ${history.at(-1).settled_by}<//>`}
      </span>`,
  },
  {
    title: "Result or error",
    kind: "hide-on-phone",
    cell: ({ state, result, error, retry_at }) =>
      html`<${ShortValue} value=${state === "succeeded" ? result : (error ?? "–")} />
        ${retry_at && html`<p class="muted">retry <${Time} time=${retry_at} /></p>`}`,
  },
  {
    title: "Updated",
    kind: "amount hide-on-phone",
    cell: ({ updated }) => html`<${Time} time=${updated} />`,
  },
  {
    title: "Attempts",
    kind: "amount",
    cell: (action) =>
      html`<${Button} kind="small" onClick=${() => openDialog(AttemptsDialog, { action })}>
        ${count(action.attempts, "attempt")}
      <//>`,
  },
  {
    title: "Outcome",
    kind: "amount",
    cell: (action) =>
      action.state !== "running" && html`<${Resolve} action=${action} kind="small" />`,
  },
];
