// One run: what it waits for, its report, its timeline, its ledger and its checkpoints.

import { usePaged, useQuery } from "../api/queries.js";
import { LEDGER_COLUMNS, UnknownActionCard } from "../runs/action.js";
import { ApprovalCard, runKey } from "../runs/approval.js";
import { Funnel, Timeline } from "../runs/charts.js";
import { Checkpoints } from "../runs/checkpoints.js";
import { RunControls } from "../runs/controls.js";
import { Records } from "../runs/records.js";
import { Choices, CopyLink, Pager, choicesOf } from "../ui/controls.js";
import { clock, number } from "../ui/format.js";
import { html } from "../ui/html.js";
import { Notice, State, Time } from "../ui/indicators.js";
import { Cards, Empty, FieldList, Folded, Loaded, Page, Section, Table } from "../ui/layout.js";
import { href, lastHref } from "../ui/route.js";
import { Details, Prose } from "../ui/value.js";

const MAX_TIMELINE_ITEMS = 200;

export function Run({ params }) {
  const query = useQuery("run_summary", { run: params.id });
  const run = query.data;
  return html`<${Page}
    title=${params.id ?? "Run"}
    back=${{ to: lastHref("runs"), caption: "Runs" }}
    badge=${run && html`<${State} state=${run.state} />`}
    tools=${html`${run && html`<${RunControls} run=${run} />`}<${CopyLink} />`}
  >
    <${Loaded} query=${query}>${() => html`<${RunDetails} run=${run} ledger=${params.ledger} />`}<//>
  <//>`;
}

function RunDetails({ run, ledger: state }) {
  const of = { run: run.id };
  const report = useQuery("report", of);
  const approvals = usePaged("approvals", { ...of, state: null }, MAX_TIMELINE_ITEMS);
  const pending = usePaged("approvals", of, 5);
  const unknown = usePaged("actions", { ...of, state: "unknown" }, 5);
  const ledger = usePaged("actions", { ...of, state }, 10);
  const timelineActions = usePaged("actions", of, MAX_TIMELINE_ITEMS).data ?? [];
  const checkpoints = usePaged("checkpoints", { ...of, newest_first: true }, 20);
  const earlier = (approvals.data ?? []).filter((each) => each.state !== "pending");
  const approvalCard = (approval) => html`<${ApprovalCard} approval=${approval} />`;
  const counts = report.data?.actions ?? {};
  return html`
    <${Summary} run=${run} actions=${timelineActions} />
    ${
      (pending.data?.length > 0 || unknown.data?.length > 0) &&
      html`
        <${Section} title="Waiting for a person">
          <${Cards} query=${pending} keyOf=${runKey}>${approvalCard}<//>
          <${Cards} query=${unknown} keyOf=${runKey}>
            ${(action) => html`<${UnknownActionCard} action=${action} />`}
          <//>
        <//>
      `
    }
    <div class="columns">
      ${
        report.data?.records > 0 &&
        html`
          <section class="card">
            <div class="section-head">
              <h2>Report</h2>
              <p class="muted">${report.data.summary}</p>
            </div>
            <${Funnel} report=${report.data} />
          </section>
        `
      }
      <section class="card">
        <div class="section-head">
          <h2>Timeline</h2>
          ${
            run.actions > MAX_TIMELINE_ITEMS &&
            html`<p class="muted">With the first ${number(timelineActions.length)} actions</p>`
          }
        </div>
        <${Timeline}
          run=${run}
          actions=${timelineActions}
          approvals=${approvals.data ?? []}
          checkpoints=${checkpoints.data ?? []}
        />
      </section>
    </div>
    ${run.records > 0 && html`<${Records} run=${run} stages=${report.data?.stages ?? []} />`}
    ${
      run.actions > 0 &&
      html`
        <${Section} title="Ledger" total=${run.actions} description="Every effect on the outside world.">
          <${Choices}
            param="ledger"
            label="State of the action"
            choices=${choicesOf("succeeded failed unknown running").map(([each, caption]) => [each, caption, counts[each]])}
          />
          <${Table}
            label="Ledger"
            query=${ledger}
            keyOf=${runKey}
            columns=${LEDGER_COLUMNS}
            empty=${html`
              <${Empty} icon="search" title="No ${state} actions">Choose another state.<//>
            `}
          />
        <//>
      `
    }
    ${
      checkpoints.data?.length > 0 &&
      html`
        <${Section} title="Checkpoints" description="What differs from the version before is marked.">
          <div class="card"><${Checkpoints} checkpoints=${checkpoints.data} /></div>
          <${Pager} pager=${checkpoints.pager} />
        <//>
      `
    }
    ${
      earlier.length > 0 &&
      html`
        <${Section} title="Earlier approvals">
          <${Cards} query=${{ ...approvals, data: earlier }} keyOf=${runKey}>${approvalCard}<//>
        <//>
      `
    }
  `;
}

/** Why the run failed. If that was an unknown action which has been resolved, it says so first. */
function Failure({ run: { error, state }, actions }) {
  const resolved = actions.find(
    (each) =>
      each.state !== "unknown" &&
      each.history.at(-1)?.settled_by &&
      error.includes(`"${each.name}"`),
  );
  if (!resolved || state === "cancelled")
    return html`<${Notice} tone="bad"><${Prose} text=${error} /><//>`;
  return html`<${Notice}>
    The run stopped at <strong>${resolved.name}</strong>, which ${resolved.history.at(-1).settled_by}
    ${" has since recorded as "}${resolved.state}. It goes on from there when it is entered again.
    <details><summary>The error at the time</summary><${Prose} text=${error} /></details>
  <//>`;
}

function Summary({ run, actions }) {
  const link = (page, id) => id && html`<a href=${href(page, { id })}>${id}</a>`;
  return html`
    <div class="card stack compact">
      <${FieldList}
        fields=${[
          [run.held ? "Held by" : "Last held by", run.source],
          ["Stage", run.stage],
          ["Waits for", run.waiting_for],
          ["Steps", number(run.steps)],
          ["Started", clock(run.started)],
          ["Updated", html`<${Time} time=${run.updated} />`],
          ["Task", link("task", run.task)],
          ["Forked from", link("run", run.forked_from)],
        ]}
      />
      ${run.error && html`<${Failure} run=${run} actions=${actions} />`}
      ${
        run.outcome !== null &&
        html`
          <p class="eyebrow">Outcome</p>
          <${Folded}><${Details} value=${run.outcome} /><//>
        `
      }
      ${run.lessons.map((lesson) => html`<${Notice} tone="plain" icon="lightbulb">${lesson}<//>`)}
    </div>
  `;
}
