// Agents with their queues, the breakers that hold work back, and tasks.

import { tasksIn } from "../api/inbox-counts.js";
import { useAll, usePaged } from "../api/queries.js";
import { Cause, TaskCard } from "../tasks/card.js";
import { Explanation, describeTrigger } from "../tasks/explanation.js";
import { BreakerNotice } from "../tasks/holds.js";
import { Choices, Search, choicesOf } from "../ui/controls.js";
import { dollars, number } from "../ui/format.js";
import { html } from "../ui/html.js";
import { Badge, Bar, State, Time, toneOf } from "../ui/indicators.js";
import { Cards, Empty, NoMatch, Page, Section, Table } from "../ui/layout.js";
import { href } from "../ui/route.js";

const STATES = "ready running waiting parked dead done";

const describeTriggers = ({ triggers }) => [...new Set(triggers.map(describeTrigger))].join(", ");

function AgentState({ processes, breaker, isOverLimit }) {
  if (isOverLimit) return html`<${State} state="at its limit" tone="bad" />`;
  if (breaker === "open") return html`<${State} state="breaker open" tone="bad" />`;
  if (breaker === "half_open") return html`<${State} state="probing" tone="warn" />`;
  if (!processes) return html`<${State} state="away" />`;
  return html`<${State} state=${processes > 1 ? `${processes} online` : "online"} tone="good" />`;
}

/** `max_spend` is a number of dollars in all, or such as "20/day". */
function Spend({ spent, max_spend, total }) {
  const inAll = total && html`<p class="muted">${dollars(total.usd)} in all</p>`;
  if (max_spend === null)
    return total
      ? html`${dollars(total.usd)}<p class="muted">no limit</p>`
      : html`<span class="muted none">none</span>`;
  const [amount, period] = String(max_spend).split("/");
  const limit = Number(amount.replace(/[^\d.e-]/g, ""));
  return html`<div class=${spent >= limit ? "spend bad" : "spend"}>
    ${dollars(spent)} <span class="muted">of ${dollars(limit)}${period && (period === "day" ? " today" : ` this ${period}`)}</span>
    <${Bar} share=${Math.min(1, spent / limit || 0)} label="Spent" />
    ${period && inAll}
  </div>`;
}

const AGENT_COLUMNS = [
  {
    title: "Agent",
    cell: (agent) =>
      html`<a class="row-link" href=${href("agents", { agent: agent.name })}>${agent.name}</a>
        <p class="muted hide-on-phone">${describeTriggers(agent)}</p>`,
  },
  { title: "State", cell: AgentState },
  { title: "Spend", label: "Spend", kind: "nowrap", cell: Spend },
  ...choicesOf(STATES)
    .slice(1)
    .map(([state, title]) => ({
      title,
      label: title,
      kind: "amount",
      cell({ tasks }) {
        if (!tasks[state]) return html`<span class="muted none">0</span>`;
        const stopped = state === "parked" || state === "dead";
        return stopped
          ? html`<${Badge} tone=${toneOf(state)}>${number(tasks[state])}<//>`
          : number(tasks[state]);
      },
    })),
];

const TASK_COLUMNS = [
  {
    title: "Task",
    kind: "nowrap",
    cell: ({ id }) => html`<a class="row-link" href=${href("task", { id })}>${id}</a>`,
  },
  {
    title: "Agent",
    cell: ({ agent, handler }) =>
      html`${agent}<span class="muted hide-on-phone"> · ${handler}</span>`,
  },
  { title: "State", cell: ({ state }) => html`<${State} state=${state} />` },
  { title: "Woken by", kind: "hide-on-phone", cell: Cause },
  { title: "Attempts", kind: "amount hide-on-phone", cell: ({ attempt }) => attempt },
  { title: "Updated", kind: "amount", cell: ({ updated }) => html`<${Time} time=${updated} />` },
];

export function Agents({ params }) {
  const { q = "", agent, state } = params;
  const agents = useAll("agents");
  const breakers = useAll("breakers").data ?? [];
  const parked = usePaged("tasks", { state: "parked", agent }, 5);
  const tasks = usePaged("tasks", { state, agent }, 15);
  const spending = useAll("spending").data ?? [];
  const shown = agents.data
    ?.filter(({ name }) =>
      agent ? name === agent : name.toLowerCase().includes(q.trim().toLowerCase()),
    )
    .map((each) => ({
      ...each,
      total: spending.find(({ name }) => name === each.name),
      isOverLimit: breakers.some((b) => b.kind === "spend" && !b.chain && b.agent === each.name),
    }));
  const total = (each) => tasksIn(agent ? (shown ?? []) : (agents.data ?? []), each);
  const none = html`
    <${Empty} icon="bot" title="No agent has registered" command="blackboard run app.py">
      An agent appears here once it has stored its triggers. Start yours with:
    <//>
  `;
  return html`
    <${Page}
      title=${agent ?? "Agents"}
      description=${!agent && "Each agent's triggers, spend and queues. Open one to see why it did not wake."}
      back=${agent && { to: href("agents"), caption: "Agents" }}
      tools=${!agent && html`<${Search} label="Search agents" />`}
    >
      <${Table}
        label="Agents"
        query=${{ ...agents, data: shown }}
        keyOf=${({ name }) => name}
        columns=${AGENT_COLUMNS}
        empty=${q || agent ? html`<${NoMatch} />` : none}
      />
      <${Breakers} breakers=${breakers.filter((each) => !agent || each.agent === agent)} />
      ${agent && shown?.length > 0 && html`<${Explanation} agent=${agent} event=${params.event} />`}
      ${
        (parked.data?.length > 0 || parked.pager.back) &&
        html`
          <${Section}
            title="Parked chains"
            total=${total("parked")}
            description="Release one to give it a new budget."
          >
            <${Cards} query=${parked}>
              ${(task) => html`<${TaskCard} task=${task} />`}
            <//>
          <//>
        `
      }
      ${
        agents.data?.length > 0 &&
        html`
          <${Section} title="Tasks" description="Oldest first.">
            <${Choices}
              param="state"
              label="State"
              choices=${choicesOf(STATES).map(([each, caption]) => [each, caption, total(each)])}
            />
            <${Table}
              label="Tasks"
              query=${tasks}
              columns=${TASK_COLUMNS}
              empty=${html`
                <${Empty} icon="inbox" title="No ${state ?? ""} tasks">
                  An agent gets a task when one of its triggers matches an event.
                <//>
              `}
            />
          <//>
        `
      }
    <//>
  `;
}

const MAX_BREAKERS = 5;

function Breakers({ breakers }) {
  if (!breakers.length) return null;
  return html`<${Section} title="Open breakers" total=${breakers.length}>
    ${breakers.slice(0, MAX_BREAKERS).map((breaker) => html`<${BreakerNotice} breaker=${breaker} />`)}
    ${breakers.length > MAX_BREAKERS && html`<p class="muted">And ${number(breakers.length - MAX_BREAKERS)} more. Their parked tasks are below.</p>`}
  <//>`;
}
