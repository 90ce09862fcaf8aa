// All that waits for a person.

import { useAttention } from "../link/attention.js";
import { usePaged } from "../link/queries.js";
import { UnknownCard } from "../runs/action.js";
import { ApprovalCard, runKey } from "../runs/approval.js";
import { TaskCard } from "../tasks/card.js";
import { Leaders } from "../topic/leaders.js";
import { topicKey } from "../topic/panel.js";
import { nameOf } from "../topic/ruling.js";
import { Pager } from "../ui/controls.js";
import { number } from "../ui/format.js";
import { classes, html } from "../ui/html.js";
import { Empty, Loaded, Page } from "../ui/layout.js";
import { Badge, Icon, Time } from "../ui/marks.js";
import { href } from "../ui/route.js";
import { useSteady } from "../ui/steady.js";

const PAGE_SIZE = 5;

function ConflictCard({ topic }) {
  return html`
    <article class="card item">
      <span class="emblem warn"><${Icon} name="split" /></span>
      <div class="item-name">
        <div class="row">
          <h3>${topic.subject} · ${topic.attribute}</h3>
          <span class="about"><${Time} time=${topic.updated} /></span>
        </div>
        <${Leaders} topic=${topic} />
      </div>
      <div class="row item-actions">
        <a class="button row-link" href=${href("conflicts", nameOf(topic))}>
          Inspect
          <${Icon} name="arrow-right" />
        </a>
      </div>
    </article>
  `;
}

const tasks = (state) => ({
  listing: ["tasks", { state }],
  keyOf: ({ id }) => id,
  card: (task) => html`<${TaskCard} task=${task} />`,
});

const KINDS = [
  {
    kind: "approvals",
    title: "Approvals",
    listing: ["approvals", {}],
    keyOf: (approval) => runKey(approval) + approval.digest,
    card: (approval) => html`<${ApprovalCard} approval=${approval} />`,
  },
  {
    kind: "unknown",
    title: "Unknown actions",
    listing: ["actions", { state: "unknown" }],
    keyOf: runKey,
    card: (action) => html`<${UnknownCard} action=${action} />`,
  },
  {
    kind: "conflicts",
    title: "Conflicts",
    listing: ["conflicts", {}],
    keyOf: topicKey,
    card: (topic) => html`<${ConflictCard} topic=${topic} />`,
  },
  { kind: "parked", title: "Parked tasks", ...tasks("parked") },
  { kind: "dead", title: "Dead tasks", tone: "bad", ...tasks("dead") },
];

export function Inbox({ params }) {
  const attention = useAttention();
  const only = KINDS.find(({ kind }) => kind === params.kind);
  return html`
    <${Page}
      title="Inbox"
      about="All that waits for a person. What holds a run up comes first."
      beside=${
        attention.total > 0 && html`<${Badge} tone="warn">${number(attention.total)} waiting<//>`
      }
    >
      <nav class="tiles" aria-label="Kinds">
        ${KINDS.map(
          ({ kind, title, tone = "warn" }) => html`
            <a
              class=${classes("tile", attention[kind] > 0 && tone)}
              href=${href("inbox", { kind: only?.kind === kind ? null : kind })}
              aria-current=${only?.kind === kind ? "true" : undefined}
            >
              <span class="tile-label">${title}</span>
              <span class="tile-amount">
                ${attention[kind] === undefined ? "–" : number(attention[kind])}
              </span>
            </a>
          `,
        )}
      </nav>
      <${Waiting} key=${only?.kind} kinds=${only ? [only] : KINDS} />
    <//>
  `;
}

/** One list for all kinds, so that a change in one does not move another under the pointer. */
function Waiting({ kinds }) {
  const attention = useAttention();
  const alone = kinds.length === 1;
  const queries = kinds.map(({ listing }) => usePaged(...listing, alone ? 20 : PAGE_SIZE));
  const items = kinds.flatMap(({ kind, title, keyOf, card }, at) => {
    const listed = queries[at].data ?? [];
    if (!listed.length) return [];
    const heading = html`<div class="section-head inbox-head">
      <h2>${title}</h2>
      ${
        !alone &&
        attention[kind] > listed.length &&
        html`<a class="end" href=${href("inbox", { kind })}>See all ${number(attention[kind])}</a>`
      }
    </div>`;
    return [[kind, heading], ...listed.map((item) => [kind + keyOf(item), card(item)])];
  });
  const { rows, hold } = useSteady(
    items,
    ([key]) => key,
    queries.some(({ stale }) => stale),
  );
  const error = queries.find((query) => query.error)?.error;
  const settled = queries.every((query) => query.data || query.error);
  return html`
    <${Loaded} query=${{ error, data: settled ? rows : undefined }}>
      ${() => html`
        <div class="stack close" ...${hold}>
          ${rows.map(
            ({ key, item, gone }) => html`
              <div key=${key} class=${classes(gone && "gone")} inert=${gone}>${item[1]}</div>
            `,
          )}
        </div>
        ${alone && html`<${Pager} pager=${queries[0].pager} />`}
        ${
          !rows.length &&
          !error &&
          html`
            <div class="card flush">
              <${Empty}
                icon="circle-check"
                tone="good"
                title=${alone ? `No ${kinds[0].title.toLowerCase()}` : "Nothing waits for you"}
              >
                Leave this tab open: its title counts whatever comes in.
              <//>
            </div>
          `
        }
      `}
    <//>
  `;
}
