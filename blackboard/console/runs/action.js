// An effect on the outside world, and resolving one whose outcome nobody knows.

import { Act, Button } from "../ui/controls.js";
import { Dialog, FormDialog, ReasonField, openDialog, reasonOf } from "../ui/dialog.js";
import { clock, count } from "../ui/format.js";
import { html, useState } from "../ui/html.js";
import { Facts } from "../ui/layout.js";
import { Badge, Icon, Notice, State, Time } from "../ui/marks.js";
import { href } from "../ui/route.js";
import { Brief, Prose, Value } from "../ui/value.js";
import { JsonField, jsonOf } from "./json-field.js";

const OUTCOMES = [
  [true, "It happened", "It is recorded as done, and never sent again."],
  [false, "It did not happen", "It is recorded as failed, and the run may send it again."],
];

function ActionFacts({ action: { to, key } }) {
  return html`<${Facts} facts=${[
    ["To", to],
    ["Idempotency key", html`<span class="mono">${key}</span>`],
  ]} />`;
}

function ResolveDialog({ action }) {
  const { run, name } = action;
  const [succeeded, setSucceeded] = useState(null);
  async function submit(fields, connection) {
    const told = {
      succeeded,
      reason: reasonOf(fields),
      result: jsonOf(fields.result, "The result"),
    };
    await connection.write("resolve_action", { run, name, ...told });
    return `Resolved as ${succeeded ? "succeeded" : "failed"}.`;
  }
  return html`
    <${FormDialog}
      title="Resolve: ${name}"
      verb="Resolve"
      ready=${succeeded !== null}
      submit=${submit}
    >
      <p>
        Look at the destination first. If you say it did not happen and it did, it may happen twice.
      </p>
      <${ActionFacts} action=${action} />
      <fieldset class="options">
        <legend>What you found</legend>
        ${OUTCOMES.map(
          ([outcome, words, then]) => html`
            <label class="option">
              <input
                type="radio"
                name="outcome"
                data-first
                onChange=${() => setSucceeded(outcome)}
              />
              <span>
                <strong>${words}</strong>
                <span class="about block">${then}</span>
              </span>
            </label>
          `,
        )}
      </fieldset>
      <${ReasonField} />
      ${
        succeeded &&
        html`<${JsonField} name="result" label="The result that the run gets (optional)" />`
      }
    <//>
  `;
}

function Resolve({ action, kind }) {
  return html`
    <${Act} kind=${kind} onClick=${() => openDialog(ResolveDialog, { action })}>Resolve<//>
  `;
}

export function UnknownCard({ action }) {
  const { run, name, error, attempts, updated } = action;
  return html`<article class="card item">
    <span class="emblem warn"><${Icon} name="circle-question-mark" /></span>
    <div class="item-name">
      <div class="row"><h3>${name}</h3><${State} state="unknown" /></div>
      <p class="about">
        ${count(attempts, "attempt")} in <a class="row-link" href=${href("run", { id: run })}>${run}</a>
        ${" · "}<${Time} time=${updated} />
      </p>
    </div>
    <div class="row item-actions"><${Resolve} action=${action} kind="primary" /></div>
    <div class="stack close item-body">
      ${error && html`<${Prose} text=${error} />`}
      <${ActionFacts} action=${action} />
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
            <${Notice} tone="bad">Two attempts brought a receipt, so it may have happened twice.<//>
          `
        }
        <${ActionFacts} action=${action} />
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
                <p class="about">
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
      ${to && !name.includes(to) && html`<p class="about">to ${to}</p>`}
    `,
  },
  {
    title: "State",
    cell: ({ state, duplicated, amended }) =>
      html`<span class="row tight">
        <${State} state=${state} />
        ${duplicated && html`<${Badge} tone="bad">two receipts<//>`}
        ${amended && html`<${Badge}>amended<//>`}
      </span>`,
  },
  {
    title: "Result or error",
    kind: "roomy",
    cell: ({ state, result, error, retry_at }) =>
      html`<${Brief} value=${state === "succeeded" ? result : (error ?? "–")} />
        ${retry_at && html`<p class="about">retry <${Time} time=${retry_at} /></p>`}`,
  },
  {
    title: "Updated",
    kind: "amount roomy",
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
];
