// What the board has learned about each source.

import { useAll, useSlowQuery } from "../api/queries.js";
import { Copies, LabelScore, SourceBadges } from "../quality/source-record.js";
import { Choices, Search } from "../ui/controls.js";
import { count } from "../ui/format.js";
import { html } from "../ui/html.js";
import { Icon, Meter } from "../ui/indicators.js";
import { Empty, NoMatch, Page, Table } from "../ui/layout.js";
import { href, setParams } from "../ui/route.js";

const PAGE_SIZE = 25;

const ORDERS = new Map([
  ["name", (a, b) => a.name.localeCompare(b.name)],
  ["reliability", (a, b) => a.reliability - b.reliability],
  ["checked", (a, b) => a.checked - b.checked],
]);

const FILTERS = new Map([
  ["copying", ["Suspected copying", ({ copies }) => copies.length]],
  ["restarted", ["Drifted or restarted", ({ earlier }) => earlier !== null]],
  ["muted", ["Muted", ({ muted }) => muted]],
]);

export function Sources({ params }) {
  const { q = "", show, sort = "-reliability" } = params;
  const query = useAll("sources");
  const view = JSON.stringify([q, show, sort]);
  const scores = useSlowQuery("label_scores");
  const scoreOf = new Map(scores.data?.map((score) => [score.source, score]));
  const [by, sign] = sort.startsWith("-") ? [sort.slice(1), -1] : [sort, 1];
  const order = ORDERS.get(by) ?? ORDERS.get("name");
  const matching = (filter) => query.data?.filter(FILTERS.get(filter)?.[1] ?? Boolean);
  const found = matching(show)
    ?.filter(({ name }) => name.toLowerCase().includes(q.trim().toLowerCase()))
    .sort((a, b) => sign * order(a, b));
  const lastPage = Math.max(0, Math.ceil((found?.length ?? 0) / PAGE_SIZE) - 1);
  const page = Math.max(0, Math.min(Math.floor(params.page) || 0, lastPage));
  const goToPage = (to) => () => setParams({ page: to || null });
  const pager = {
    number: page + 1,
    back: page > 0 ? goToPage(page - 1) : null,
    forward: page < lastPage ? goToPage(page + 1) : null,
  };
  const sortable = (key, caption) => ({
    sort: by === key ? (sign > 0 ? "ascending" : "descending") : undefined,
    title: html`
      <button type="button" onClick=${() => setParams({ sort: sort === key ? `-${key}` : key, page: null })}>
        ${caption}${by === key && html`<${Icon} name=${sign > 0 ? "arrow-up" : "arrow-down"} />`}
      </button>
    `,
  });
  const columns = [
    {
      ...sortable("name", "Source"),
      cell: (source) =>
        html`<span class="row">
          <a class="row-link" href=${href("source", { name: source.name })}>${source.name}</a>
          <${SourceBadges} source=${source} />
        </span>`,
    },
    {
      ...sortable("reliability", "Estimated reliability"),
      cell: ({ reliability }) =>
        html`<${Meter} share=${reliability} label="Estimated reliability" />`,
    },
    {
      ...sortable("checked", "Estimated from"),
      kind: "nowrap",
      cell: ({ checked }) =>
        checked < 0.5
          ? html`<span class="muted">no answers yet</span>`
          : count(Math.round(checked), "answer"),
    },
    {
      title: "By labels and rulings",
      label: "By labels:",
      kind: "nowrap",
      cell: ({ name }) => scores.data && html`<${LabelScore} score=${scoreOf.get(name)} />`,
    },
    { title: "Suspected copying", label: "Suspected of copying", cell: Copies },
  ];
  const none = html`<${Empty} icon="radio-tower" title="No sources yet">
    A source appears once it observes something in an open namespace.
  <//>`;
  return html`
    <${Page}
      title="Sources"
      description="Reliability is an estimate, mostly from agreement. Only labels and rulings show who was right."
      tools=${html`<${Search} label="Search sources" />`}
    >
      <${Choices}
        param="show"
        label="Show"
        choices=${[
          ["", "All", query.data?.length],
          ...[...FILTERS].map(([filter, [caption]]) => [filter, caption, matching(filter)?.length]),
        ]}
      />
      <${Table}
        key="${view} ${page}"
        label="Sources"
        query=${{ ...query, error: query.error ?? scores.error, data: found?.slice(page * PAGE_SIZE, (page + 1) * PAGE_SIZE), pager }}
        keyOf=${({ name }) => name}
        columns=${columns}
        empty=${q || show ? html`<${NoMatch} />` : none}
      />
    <//>
  `;
}
