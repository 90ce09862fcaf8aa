// What the board has learned about each source.

import { useAll } from "../api/queries.js";
import { Choices, Search } from "../ui/controls.js";
import { number } from "../ui/format.js";
import { html, useState } from "../ui/html.js";
import { Badge, Icon, Meter } from "../ui/indicators.js";
import { Empty, NoMatch, Page, Table } from "../ui/layout.js";
import { setParams } from "../ui/route.js";

const PAGE_SIZE = 25;
const MAX_NAMES = 4;

const ORDERS = new Map([
  ["name", (a, b) => a.name.localeCompare(b.name)],
  ["reliability", (a, b) => a.reliability - b.reliability],
  ["checked", (a, b) => a.checked - b.checked],
]);

function Copies({ copies }) {
  if (!copies.length) return html`<span class="muted none">none</span>`;
  return html`
    <span class="row tight">
      ${copies
        .slice(0, MAX_NAMES)
        .map((name) => html`<${Badge} tone="warn" icon="copy">${name}<//>`)}
      ${
        copies.length > MAX_NAMES &&
        html`<span class="muted">and ${number(copies.length - MAX_NAMES)} more</span>`
      }
    </span>
  `;
}

export function Sources({ params }) {
  const { q = "", show, sort = "-reliability" } = params;
  const query = useAll("sources");
  const view = JSON.stringify([q, show, sort]);
  const [position, setPosition] = useState({ view, page: 0 });
  const page = position.view === view ? position.page : 0;
  const [by, sign] = sort.startsWith("-") ? [sort.slice(1), -1] : [sort, 1];
  const order = ORDERS.get(by) ?? ORDERS.get("name");
  const copying = query.data?.filter(({ copies }) => copies.length);
  const found = (show ? copying : query.data)
    ?.filter(({ name }) => name.toLowerCase().includes(q.trim().toLowerCase()))
    .sort((a, b) => sign * order(a, b));
  const goToPage = (to) => () => setPosition({ view, page: to });
  const pager = {
    number: page + 1,
    back: page > 0 ? goToPage(page - 1) : null,
    forward: found?.length > (page + 1) * PAGE_SIZE ? goToPage(page + 1) : null,
  };
  const sortable = (key, caption) => ({
    sort: by === key ? (sign > 0 ? "ascending" : "descending") : undefined,
    title: html`
      <button type="button" onClick=${() => setParams({ sort: sort === key ? `-${key}` : key })}>
        ${caption}${by === key && html`<${Icon} name=${sign > 0 ? "arrow-up" : "arrow-down"} />`}
      </button>
    `,
  });
  const columns = [
    { ...sortable("name", "Source"), cell: ({ name }) => html`<strong>${name}</strong>` },
    {
      ...sortable("reliability", "Reliability"),
      cell: ({ reliability }) => html`<${Meter} share=${reliability} label="Reliability" />`,
    },
    {
      ...sortable("checked", "Record"),
      kind: "nowrap",
      cell: ({ right, checked }) =>
        checked < 0.5
          ? html`<span class="muted">not checked yet</span>`
          : html`${number(right)} <span class="muted">right of</span> ${number(checked)}`,
    },
    { title: "Suspected copying", label: "Suspected of copying", cell: Copies },
  ];
  const none = html`<${Empty} icon="radio-tower" title="No sources yet">
    A source appears once it observes something in an open namespace.
  <//>`;
  return html`
    <${Page}
      title="Sources"
      description="Reliability is learned from agreement and from rulings. Sources that share too many mistakes count as one voice."
      tools=${html`<${Search} label="Search sources" />`}
    >
      <${Choices}
        param="show"
        label="Show"
        choices=${[
          ["", "All", query.data?.length],
          ["copying", "Suspected copying", copying?.length],
        ]}
      />
      <${Table}
        key="${view} ${page}"
        label="Sources"
        query=${{ ...query, data: found?.slice(page * PAGE_SIZE, (page + 1) * PAGE_SIZE), pager }}
        keyOf=${({ name }) => name}
        columns=${columns}
        empty=${q || show ? html`<${NoMatch} />` : none}
      />
    <//>
  `;
}
