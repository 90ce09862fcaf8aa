// The items that need an operator.

import { readHolds, useInboxCounts } from "../api/inbox-counts.js";
import { readPage, usePages } from "../api/queries.js";
import { UnknownActionCard } from "../runs/action.js";
import { ApprovalCard, runKey } from "../runs/approval.js";
import { StoppedRunCard } from "../runs/controls.js";
import { TaskCard } from "../tasks/card.js";
import { Hold } from "../tasks/holds.js";
import { Leaders } from "../topic/leaders.js";
import { topicKey, topicParams } from "../topic/names.js";
import { Pager } from "../ui/controls.js";
import { number } from "../ui/format.js";
import { classes, html } from "../ui/html.js";
import { Badge, Icon, Notice, Time } from "../ui/indicators.js";
import { AllClear, Loaded, Page } from "../ui/layout.js";
import { href } from "../ui/route.js";
import { renderRows, useStableList } from "../ui/stable-list.js";

const PAGE_SIZE = 5;

function ConflictCard({ topic }) {
  return html`
    <article class="card item">
      <span class="icon-badge warn"><${Icon} name="split" /></span>
      <div class="item-name">
        <div class="row">
          <h3>${topic.subject} · ${topic.attribute}</h3>
          <span class="muted"><${Time} time=${topic.updated} /></span>
        </div>
        <${Leaders} topic=${topic} />
      </div>
      <div class="row item-actions">
        <a class="button row-link" href=${href("conflicts", topicParams(topic))}>
          Inspect
          <${Icon} name="arrow-right" />
        </a>
      </div>
    </article>
  `;
}

const listing = (method, params) => (connection, page, size, signal) =>
  readPage(connection, method, { ...params, page }, size, signal);

const tasks = (state) => ({
  read: listing("tasks", { state }),
  keyOf: ({ id }) => id,
  card: (task) => html`<${TaskCard} task=${task} />`,
});

const KINDS = [
  {
    kind: "approvals",
    inRuns: true,
    title: "Approvals",
    read: listing("approvals"),
    keyOf: (approval) => runKey(approval) + approval.digest,
    card: (approval) => html`<${ApprovalCard} approval=${approval} />`,
  },
  {
    kind: "unknown",
    inRuns: true,
    title: "Unknown actions",
    read: listing("actions", { state: "unknown" }),
    keyOf: runKey,
    card: (action) => html`<${UnknownActionCard} action=${action} />`,
  },
  {
    kind: "stopped",
    inRuns: true,
    title: "Stopped runs",
    read: listing("stopped_runs"),
    keyOf: ({ id }) => id,
    card: (run) => html`<${StoppedRunCard} run=${run} />`,
  },
  {
    kind: "holds",
    title: "Held work",
    tone: "bad",
    read: async (connection) => ({ items: await readHolds(connection) }),
    keyOf: ({ key }) => key,
    card: (hold) => html`<${Hold} ...${hold} />`,
  },
  {
    kind: "conflicts",
    title: "Conflicts",
    read: listing("conflicts"),
    keyOf: topicKey,
    card: (topic) => html`<${ConflictCard} topic=${topic} />`,
  },
  { kind: "parked", title: "Parked tasks", ...tasks("parked") },
  { kind: "dead", title: "Dead tasks", tone: "bad", ...tasks("dead") },
];

export function Inbox({ params }) {
  const inbox = useInboxCounts();
  const only = KINDS.find(({ kind }) => kind === params.kind);
  return html`
    <${Page}
      title="Inbox"
      description="Everything that needs a person. What blocks a run comes first, the oldest at the top."
      badge=${inbox.total > 0 && html`<${Badge} tone="warn">${number(inbox.total)} waiting<//>`}
    >
      <nav class="tiles" aria-label="Kinds">
        ${KINDS.map(
          ({ kind, title, tone = "warn" }) => html`
            <a
              class=${classes("tile", inbox[kind] > 0 && tone)}
              href=${href("inbox", { kind: only?.kind === kind ? null : kind })}
              aria-current=${only?.kind === kind ? "true" : undefined}
            >
              <span class="tile-label">${title}</span>
              <span class="tile-amount">
                ${inbox[kind] === undefined ? "–" : number(inbox[kind])}
              </span>
            </a>
          `,
        )}
      </nav>
      <${InboxList} key=${only?.kind} kinds=${only ? [only] : KINDS} />
    <//>
  `;
}

/** One list for all kinds, so that a change in one does not move another under the pointer. */
function InboxList({ kinds }) {
  const inbox = useInboxCounts();
  const alone = kinds.length === 1;
  const queries = kinds.map(({ read }) =>
    usePages(
      (connection, page, signal) => read(connection, page, alone ? 20 : PAGE_SIZE, signal),
      [],
    ),
  );
  const items = kinds.flatMap(({ kind, title, keyOf, card }, at) => {
    const listed = queries[at].data ?? [];
    if (!listed.length) return [];
    const heading = html`<div class="section-head inbox-head">
      <h2>${title}</h2>
      ${
        !alone &&
        inbox[kind] > listed.length &&
        html`<a class="end" href=${href("inbox", { kind })}>See all ${number(inbox[kind])}</a>`
      }
    </div>`;
    return [[kind, heading], ...listed.map((item) => [kind + keyOf(item), card(item)])];
  });
  const { rows, pointerHandlers } = useStableList(
    items,
    ([key]) => key,
    queries.some(({ stale }) => stale),
  );
  // The counts include private runs, which the listings leave out.
  const hidden = kinds.reduce((sum, { kind, inRuns }, at) => {
    const { data, pager } = queries[at];
    const isWhole = inRuns && data && !pager.back && !pager.forward;
    return sum + (isWhole && inbox[kind] > data.length ? inbox[kind] - data.length : 0);
  }, 0);
  const error = queries.find((query) => query.error)?.error;
  const settled = queries.every((query) => query.data || query.error);
  return html`
    <${Loaded} query=${{ error, data: settled ? rows : undefined }}>
      ${() => html`
        <div class="stack compact" ...${pointerHandlers}>
          ${renderRows(rows, ([, content]) => content)}
        </div>
        ${alone && html`<${Pager} pager=${queries[0].pager} />`}
        ${
          hidden > 0 &&
          html`<${Notice} tone="warn">
            ${number(hidden)} waiting in private runs that you may not read. An admin can use${" "}
            <code>blackboard approve</code>, or sign in with${" "}
            <code>blackboard console --read private</code>.
          <//>`
        }
        ${
          !rows.length &&
          !hidden &&
          !error &&
          html`
            <div class="card flush">
              <${AllClear} title=${alone ? `No ${kinds[0].title.toLowerCase()}` : "Nothing waits for you"}>
                Leave this tab open: its title counts whatever comes in.
              <//>
            </div>
          `
        }
      `}
    <//>
  `;
}
