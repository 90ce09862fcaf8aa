// A run's checkpoints, newest first, each with what it changed marked.

import { isContainer } from "../api/json.js";
import { html } from "../ui/html.js";
import { Badge, Notice, Time } from "../ui/indicators.js";
import { ShortValue, Value } from "../ui/value.js";

const FIELDS = ["goal", "plan", "state", "decisions", "constraints", "pending"];

function fieldsOf(checkpoint) {
  const isEmpty = (field) => field === null || (isContainer(field) && !Object.keys(field).length);
  const given = FIELDS.filter((name) => !isEmpty(checkpoint[name]));
  return Object.fromEntries(given.map((name) => [name, checkpoint[name]]));
}

export function Checkpoints({ checkpoints }) {
  return html`<ol class="events">
    ${checkpoints.map((checkpoint, at) => {
      const { version, stage, time, revisions, invariants } = checkpoint;
      const before = checkpoints[at + 1];
      return html`<li key=${version}>
        <details open=${at === 0}>
          <summary>
            <strong>Version ${version}</strong>
            ${stage && html`<${Badge}>${stage}<//>`}
            <span class="muted end"><${Time} time=${time} /></span>
          </summary>
          <div class="stack compact">
            <${Value} value=${fieldsOf(checkpoint)} against=${before && fieldsOf(before)} />
            ${revisions.map(
              ({ decision, was, reason }) =>
                html`<${Notice} tone="warn">
                  The decision <strong>${decision}</strong> was <${ShortValue} value=${was} />, and was
                  revised: ${reason}
                <//>`,
            )}
            ${invariants.length > 0 && html`<p class="muted">Invariants that held: ${invariants.join(", ")}</p>`}
          </div>
        </details>
      </li>`;
    })}
  </ol>`;
}
