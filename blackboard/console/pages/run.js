// One run: what it waits for, its report, its timeline, its ledger and its checkpoints.

import { usePaged, useQuery, useSession } from "../api/queries.js";
import { LEDGER_COLUMNS, UnknownActionCard } from "../runs/action.js";
import { ApprovalCard, runKey } from "../runs/approval.js";
import { Funnel, Timeline } from "../runs/charts.js";
import { Checkpoints } from "../runs/checkpoints.js";
import { Choices, CopyLink, Pager, WriteButton, choicesOf } from "../ui/controls.js";
import { FormDialog, ReasonField, openDialog, reasonOf } from "../ui/dialog.js";
import { clock, number } from "../ui/format.js";
import { html } from "../ui/html.js";
import { Notice, State, Time } from "../ui/indicators.js";
import { Cards, Empty, FieldList, Loaded, Page, Section, Table } from "../ui/layout.js";
import { href } from "../ui/route.js";
import { toastResult } from "../ui/toasts.js";
import { Details, Prose } from "../ui/value.js";

const MAX_TIMELINE_ITEMS = 200;

export function Run({ params }) {
  const query = useQuery("run_summary", { run: params.id });
  const run = query.data;
  return html`<${Page}
    title=${params.id ?? "Run"}
    back=${{ to: href("runs"), caption: "Runs" }}
    badge=${run && html`<${State} state=${run.state} />`}
    tools=${html`${run && html`<${RunControls} run=${run} />`}<${CopyLink} />`}
  >
    <${Loaded} query=${query}>${() => html`<${RunDetails} run=${run} ledger=${params.ledger} />`}<//>
  <//>`;
}

function CancelDialog({ run }) {
  async function submit(fields, connection) {
    await connection.write("cancel", { run, reason: reasonOf(fields) });
    return "Run cancelled.";
  }
  return html`
    <${FormDialog} title="Cancel ${run}" verb="Cancel the run" kind="danger" submit=${submit}>
      <p>The run ends permanently. What it has already sent stays sent.</p>
      <${ReasonField} />
    <//>
  `;
}

function RunControls({ run: { id: run, state } }) {
  const { connection } = useSession();
  if (state === "finished" || state === "cancelled") return null;
  const send = (method, done) => () => toastResult(connection.write(method, { run }), done);
  return html`
    ${
      state === "paused"
        ? html`
            <${WriteButton} kind="primary" icon="play" onClick=${send("resume", "Run resumed.")}>Resume<//>
          `
        : html`
            <${WriteButton} icon="pause" onClick=${send("pause", "The run pauses before its next step.")}>
              Pause
            <//>
          `
    }
    <${WriteButton} icon="ban" onClick=${() => openDialog(CancelDialog, { run })}>Cancel<//>
  `;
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
    <${Summary} run=${run} />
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

function Summary({ run }) {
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
      ${run.error && html`<${Notice} tone="bad"><${Prose} text=${run.error} /><//>`}
      ${
        run.outcome !== null &&
        html`
          <p class="eyebrow">Outcome</p>
          <${Details} value=${run.outcome} />
        `
      }
      ${run.lessons.map((lesson) => html`<${Notice} tone="plain" icon="lightbulb">${lesson}<//>`)}
    </div>
  `;
}
