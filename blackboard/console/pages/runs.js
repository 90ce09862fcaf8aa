// Runs, newest first.

import { useInboxCounts } from "../api/inbox-counts.js";
import { patternOf, usePaged } from "../api/queries.js";
import { Choices, Search, choicesOf } from "../ui/controls.js";
import { count, number } from "../ui/format.js";
import { html } from "../ui/html.js";
import { Notice, State, Time } from "../ui/indicators.js";
import { Empty, NoMatch, Page, Table } from "../ui/layout.js";
import { href } from "../ui/route.js";

const STATES = choicesOf("running waiting paused open failed finished cancelled");

const amount = (title, field) => ({
  title,
  kind: "amount hide-on-phone",
  cell: (run) => number(run[field]),
});

const COLUMNS = [
  {
    title: "Run",
    cell: ({ id, source }) =>
      html`<a class="row-link" href=${href("run", { id })}>${id}</a><p class="muted">${source}</p>`,
  },
  { title: "State", cell: ({ state }) => html`<${State} state=${state} />` },
  {
    title: "Stage",
    kind: "hide-on-phone",
    cell: ({ stage, waiting_for }) =>
      html`
      ${stage ?? (!waiting_for && "–")}${
        waiting_for && html`<p class="muted">waits for ${waiting_for}</p>`
      }
    `,
  },
  amount("Steps", "steps"),
  amount("Records", "records"),
  amount("Actions", "actions"),
  { title: "Updated", kind: "amount", cell: ({ updated }) => html`<${Time} time=${updated} />` },
];

export function Runs({ params: { q, state } }) {
  const query = usePaged("runs", { id: patternOf(q), state }, 25, { inUrl: true });
  const { approvals, unknown } = useInboxCounts();
  const waiting = [
    approvals > 0 && count(approvals, "approval"),
    unknown > 0 && count(unknown, "unknown action"),
  ].filter(Boolean);
  const none = html`
    <${Empty} icon="workflow" title="No run has started" command="blackboard demo leads">
      A run keeps a job's steps, actions and checkpoints, so that it can resume. To watch one, run:
    <//>
  `;
  return html`
    <${Page}
      title="Runs"
      description="The state of each job."
      tools=${html`<${Search} label="Search runs" />`}
    >
      ${
        waiting.length > 0 &&
        html`
          <${Notice}
            tone="warn"
            icon="inbox"
            action=${html`<a class="button small" href=${href("inbox")}>Open the inbox</a>`}
          >
            Waiting for a person: ${waiting.join(" and ")}.
          <//>
        `
      }
      <${Choices} param="state" label="State" choices=${STATES} />
      <${Table}
        label="Runs"
        query=${query}
        columns=${COLUMNS}
        empty=${q || state ? html`<${NoMatch} />` : none}
      />
    <//>
  `;
}
