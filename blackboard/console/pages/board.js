// The board's set-up and costs: policies, aliases, spending, claims and webhooks.

import { mayOperate, useInboxCounts } from "../api/inbox-counts.js";
import { usePaged, useSession } from "../api/queries.js";
import { PolicyLine } from "../topic/summary.js";
import { Choices, WriteButton, choicesOf } from "../ui/controls.js";
import { FormDialog, openDialog } from "../ui/dialog.js";
import { dollars, number } from "../ui/format.js";
import { html } from "../ui/html.js";
import { State, Time } from "../ui/indicators.js";
import { Empty, FieldList, Page, Section, Table } from "../ui/layout.js";
import { Prose } from "../ui/value.js";

const PAGE_SIZE = 10;

const amount = (title, cell) => ({ title, label: title, kind: "amount", cell });

const aliasName = ({ subject, attribute }) => (subject === null ? { attribute } : { subject });

function RemoveAliasDialog({ alias }) {
  const name = alias.subject ?? alias.attribute;
  async function submit(_, connection) {
    await connection.write("unalias", { ...aliasName(alias), if_into: alias.into });
    return `${name} is a name of its own again.`;
  }
  return html`<${FormDialog} title="Remove the alias" verb="Remove" kind="danger" submit=${submit}>
    <p>
      What was written under <strong>${name}</strong> leaves <strong>${alias.into}</strong>. A promotion
      ${" that depended on the alias is undone."}
    </p>
  <//>`;
}

const POLICIES = {
  title: "Policies",
  method: "policies",
  keyOf: ({ attribute }) => attribute,
  none: [
    "Every attribute has the default policy.",
    "blackboard policy set root_cause --match answer",
  ],
  columns: [
    { title: "Attributes", cell: ({ attribute }) => html`<strong>${attribute}</strong>` },
    {
      title: "Policy",
      cell: (policy) => html`
        <${PolicyLine} policy=${policy} />
        ${policy.question && html`<${Prose} text=${policy.question} />`}
      `,
    },
  ],
};

const ALIASES = {
  title: "Aliases",
  method: "aliases",
  keyOf: (alias) => JSON.stringify(aliasName(alias)),
  none: ["Joining two topics makes one name an alias of the other."],
  columns: [
    {
      title: "Name",
      cell: ({ subject, attribute }) =>
        html`<strong>${subject ?? attribute}</strong><p class="muted">${subject === null ? "attribute" : "subject"}</p>`,
    },
    { title: "Means", label: "means", cell: ({ into }) => into },
    { title: "Added", cell: ({ by, time }) => html`by ${by} <${Time} time=${time} />` },
    {
      title: "Action",
      kind: "amount",
      cell: (alias) =>
        html`<${WriteButton} kind="small" onClick=${() => openDialog(RemoveAliasDialog, { alias })}>Remove<//>`,
    },
  ],
};

const SPENDING = {
  title: "Spending",
  method: "spending",
  keyOf: ({ name }) => name,
  none: ["A handler reports what a task has cost with task.spend."],
  columns: [
    { title: "Name", cell: ({ name }) => html`<strong>${name}</strong>` },
    amount("Cost", ({ usd }) => dollars(usd)),
    amount("Tokens", ({ tokens }) => number(tokens)),
    amount("Tasks", ({ tasks }) => number(tasks)),
    amount("For a promotion", ({ usd_per_promotion: usd }) =>
      usd === null ? html`<span class="muted none">–</span>` : dollars(usd),
    ),
  ],
};

const CLAIMS = {
  title: "Claims",
  method: "claims",
  keyOf: ({ key }) => key,
  none: ["An agent claims a piece of work, so that no other does it too."],
  columns: [
    { title: "Key", cell: ({ key }) => html`<strong>${key}</strong>` },
    { title: "Agent", cell: ({ source }) => source },
    { title: "State", cell: ({ state }) => html`<${State} state=${state} />` },
    amount("Until", ({ until }) =>
      until ? html`<${Time} time=${until} />` : html`<span class="muted none">–</span>`,
    ),
  ],
};

const WEBHOOKS = {
  title: "Webhooks",
  method: "webhooks",
  none: ["A webhook sends the board's events to another system.", "blackboard webhook add URL"],
  columns: [
    {
      title: "Receiver",
      cell: ({ url, id, types }) =>
        html`<strong>${url}</strong><p class="muted">${id} · ${types.join(", ") || "all events"}</p>`,
    },
    {
      title: "State",
      cell: ({ state, error }) => html`
        <${State} state=${state === "open" ? "breaker open" : state} tone=${state === "open" ? "bad" : undefined} />
        ${error && html`<p class="muted">${error}</p>`}
      `,
    },
    amount("Delivered", ({ delivered }) => number(delivered)),
    amount("Missed", ({ missed }) => number(missed)),
  ],
};

function Listing({ title, method, params, keyOf, columns, none: [hint, command], children }) {
  const query = usePaged(method, params, PAGE_SIZE);
  const empty = html`<${Empty} title="No ${title.toLowerCase()}" command=${command}>${hint}<//>`;
  return html`<${Section} title=${title}>
    ${children}
    <${Table} label=${title} query=${query} keyOf=${keyOf} columns=${columns} empty=${empty} />
  <//>`;
}

export function Board({ params: { by = "attribute" } }) {
  const { summary } = useInboxCounts();
  const session = useSession();
  const groupings = [["", "Attribute"], ...choicesOf("agent run chain").slice(1)];
  return html`<${Page} title="Board" description="How this board is set up, and what it has cost.">
    ${
      summary &&
      html`<div class="card">
        <${FieldList}
          fields=${[
            ["Name", summary.name],
            ["Events", number(summary.seq)],
            ["Not yet processed", number(summary.behind)],
            ["Size", `about ${(summary.bytes / 1e6).toFixed(1)} MB`],
            ["Server", session.welcome?.version],
          ]}
        />
      </div>`
    }
    <${Listing} ...${POLICIES} />
    <${Listing} ...${ALIASES} />
    <${Listing} ...${SPENDING} params=${{ by }}><${Choices} param="by" label="Spending by" choices=${groupings} /><//>
    <${Listing} ...${CLAIMS} />
    ${mayOperate(session) && html`<${Listing} ...${WEBHOOKS} />`}
  <//>`;
}
