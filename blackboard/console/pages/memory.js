// What the team knows across runs: search it, browse it, and forget.

import { usePaged, useQuery } from "../api/queries.js";
import { Choices, Search, WriteButton, choicesOf } from "../ui/controls.js";
import { FormDialog, openDialog } from "../ui/dialog.js";
import { count, number, percent } from "../ui/format.js";
import { html } from "../ui/html.js";
import { Badge, Icon, State, Time } from "../ui/indicators.js";
import { Cards, Empty, Page } from "../ui/layout.js";
import { topicHref } from "../ui/route.js";
import { Evidence, Prose, shortText } from "../ui/value.js";

const PAGE_SIZE = 20;
const KINDS = choicesOf("semantic episodic procedural");
const ICONS = { semantic: "brain", episodic: "rotate-ccw-clock", procedural: "lightbulb" };

const renderCard = (memory) => html`<${MemoryCard} memory=${memory} />`;

export function Memory({ params: { q, kind } }) {
  const status = useQuery("memory_status").data;
  return html`<${Page}
    title="Memory"
    description="What the team knows across runs. A search gives what an agent would recall."
    badge=${status?.memories > 0 && html`<${Badge}>${number(status.memories)} kept<//>`}
  >
    <div class="row grow"><${Search} label="Ask in your own words" /></div>
    <${Choices} param="kind" label="Kind" choices=${KINDS} />
    ${q?.trim() ? html`<${SearchResults} words=${q} kind=${kind} />` : html`<${MemoryList} kind=${kind} />`}
    ${status && html`<p class="muted">${status.note}</p>`}
  <//>`;
}

function SearchResults({ words, kind }) {
  const query = useQuery("recall", { query: words, kind, k: PAGE_SIZE });
  const empty = html`
    <${Empty} icon="search" title="Nothing was recalled">Try other words, or another kind.<//>
  `;
  return html`<${Cards} query=${query} empty=${empty}>${renderCard}<//>`;
}

function MemoryList({ kind }) {
  const query = usePaged("memories", { kind }, PAGE_SIZE);
  const empty = html`
    <${Empty}
      icon="brain"
      title="No ${kind ?? ""} memories yet"
      command=${'blackboard remember "Restart the resolver before the app"'}
    >
      Agents add them with remember, and when a run finishes. Add one yourself:
    <//>
  `;
  return html`<${Cards} query=${query} empty=${empty}>${renderCard}<//>`;
}

function ForgetDialog({ memory }) {
  async function submit(_, connection) {
    const { memories } = await connection.write("forget", { id: memory.id, if_current: true });
    return `Forgotten: ${count(memories, "version")} erased.`;
  }
  return html`
    <${FormDialog} title="Forget this memory" verb="Forget" kind="danger" submit=${submit}>
      <${Prose} text=${memory.text} kind="value quoted" />
      <p>It is erased with its history, for every agent. This cannot be undone.</p>
    <//>
  `;
}

function Path({ path }) {
  return html`
    <p class="row tight muted path">
      <span>Found by way of</span>
      ${path.map(
        ({ id, key, title, entity, relation }, at) => html`
          ${
            title !== path[at - 1]?.entity &&
            html`
              ${at > 0 && html`<${Icon} name="arrow-right" />`}
              <span class="chip">${title ?? key ?? id}</span>
            `
          }
          <${Icon} name="arrow-right" />
          ${relation && html`<span>${relation}</span>`}
          <span class="chip">${entity}</span>
        `,
      )}
    </p>
  `;
}

function MemoryCard({ memory }) {
  const { id, key, title, text, kind, source, namespace, observed_at, subject, attribute } = memory;
  const { path = [], rivals = [], entities = [] } = memory;
  const isFinding = Boolean(subject);
  return html`<article class="card item">
    <span class="icon-badge info"><${Icon} name=${isFinding ? "layers" : ICONS[kind]} /></span>
    <div class="item-name">
      <div class="row">
        <h2>${isFinding ? `${subject} · ${attribute}` : (title ?? key ?? id)}</h2>
        <${Badge}>${isFinding ? `finding, ${percent(memory.confidence)}` : kind}<//>
        ${memory.suspended && html`<${Badge} tone="warn">not recalled: a premise is not promoted<//>`}
        ${memory.contested && html`<${State} state="contested" />`}
      </div>
      <p class="muted">
        From ${source}${namespace !== source && ` in ${namespace}`} · <${Time} time=${observed_at} />
        ${title && key && ` · key ${key}`}
      </p>
    </div>
    <div class="row item-actions">
      ${
        isFinding
          ? html`<a class="button" href=${topicHref(memory)}>Open topic</a>`
          : html`<${WriteButton} kind="quiet" icon="trash" onClick=${() => openDialog(ForgetDialog, { memory })}>Forget<//>`
      }
    </div>
    <div class="stack compact item-body">
      <${Prose} text=${text} kind="value" />
      ${
        rivals.length > 0 &&
        html`<p class="muted">Rivals: ${rivals.map((each) => `${shortText(each.value)} (${percent(each.confidence)})`).join(", ")}</p>`
      }
      ${path.length > 0 && html`<${Path} path=${path} />`}
      ${entities.length > 0 && html`<p class="muted">Names ${entities.join(", ")}</p>`}
      <${Evidence} items=${memory.evidence} />
    </div>
  </article>`;
}
