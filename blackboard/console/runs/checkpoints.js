// A run's checkpoints, newest first, each with what it changed marked.

import { isContainer } from "../link/exact.js";
import { html } from "../ui/html.js";
import { Badge, Notice, Time } from "../ui/marks.js";
import { Brief, Value } from "../ui/value.js";

const FACTS = ["goal", "plan", "state", "decisions", "constraints", "pending"];

function factsOf(checkpoint) {
  const isEmpty = (fact) => fact === null || (isContainer(fact) && !Object.keys(fact).length);
  const given = FACTS.filter((name) => !isEmpty(checkpoint[name]));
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
            <span class="about end"><${Time} time=${time} /></span>
          </summary>
          <div class="stack close">
            <${Value} value=${factsOf(checkpoint)} against=${before && factsOf(before)} />
            ${revisions.map(
              ({ decision, was, reason }) =>
                html`<${Notice} tone="warn">
                  The decision <strong>${decision}</strong> was <${Brief} value=${was} />, and was
                  revised: ${reason}
                <//>`,
            )}
            ${invariants.length > 0 && html`<p class="about">Invariants that held: ${invariants.join(", ")}</p>`}
          </div>
        </details>
      </li>`;
    })}
  </ol>`;
}
