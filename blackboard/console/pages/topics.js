// Every topic with its leading value, or every finding of one status.

import { stringify } from "../api/json.js";
import { patternOf, readPage, usePages, useQuery } from "../api/queries.js";
import { FindingState } from "../topic/finding-card.js";
import { valuesOf } from "../topic/names.js";
import { TopicState } from "../topic/summary.js";
import { Choices, Search, choicesOf } from "../ui/controls.js";
import { count, number } from "../ui/format.js";
import { html } from "../ui/html.js";
import { Icon, Meter, Notice } from "../ui/indicators.js";
import { Empty, NoMatch, Page, Table } from "../ui/layout.js";
import { setParams, topicHref } from "../ui/route.js";
import { ShortValue } from "../ui/value.js";

const MAX_MISSING_RULES = 3;
const PAGE_SIZE = 25;
const STATUSES = choicesOf("contested promoted candidate outranked rejected");

const NAME_COLUMN = {
  title: "Topic",
  cell: (each) =>
    html`<a class="row-link" href=${topicHref(each)}>${each.subject}</a>
      <p class="muted">${each.attribute}</p>`,
};

/** The columns after the status. `findingOf(row)` gives the finding that a row shows. */
const amountColumns = (findingOf) => [
  {
    title: "Confidence",
    cell: (row) => html`<${Meter} share=${findingOf(row).confidence} label="Confidence" />`,
  },
  { title: "Voices", kind: "amount hide-on-phone", cell: (row) => number(findingOf(row).voices) },
];

const FINDING_COLUMNS = [
  NAME_COLUMN,
  { title: "Value", kind: "own-line", cell: ({ value }) => html`<${ShortValue} value=${value} />` },
  { title: "Status", cell: (finding) => html`<${FindingState} finding=${finding} />` },
  ...amountColumns((finding) => finding),
];

function Values({ topic }) {
  const values = valuesOf(topic);
  return html`
    <${ShortValue} value=${values[0]} among=${values} />
    ${
      topic.contested &&
      values.length > 1 &&
      html`<p class="muted">or <${ShortValue} value=${values[1]} among=${values} /></p>`
    }
  `;
}

const topicColumns = (isSorted) => [
  NAME_COLUMN,
  { title: "Value", kind: "own-line", cell: (topic) => html`<${Values} topic=${topic} />` },
  {
    title: html`
      <button type="button" onClick=${() => setParams({ sort: isSorted ? null : "contested", page: null })}>
        ${isSorted ? "Status, contested first" : "Status"}<${Icon} name="arrow-down" />
      </button>
    `,
    sort: isSorted ? "descending" : undefined,
    cell: (topic) => html`<${TopicState} topic=${topic} />`,
  },
  ...amountColumns(({ findings }) => findings[0]),
];

/** Pages through the conflicts and then the other topics. A cursor's first letter tells which. */
async function readContestedFirst(connection, filter, page = "c", signal) {
  const read = (method, params, size) =>
    readPage(connection, method, { ...filter, ...params }, size, signal);
  let [cursor, items] = [page.slice(1) || undefined, []];
  if (page[0] === "c") {
    const conflicts = await read("conflicts", { page: cursor }, PAGE_SIZE);
    if (conflicts.next) return { items: conflicts.items, next: `c${conflicts.next}` };
    [cursor, items] = [undefined, conflicts.items];
  }
  const size = Math.max(1, PAGE_SIZE - items.length);
  const others = await read("topics", { contested: false, page: cursor }, size);
  return { items: [...items, ...others.items], next: others.next && `o${others.next}` };
}

function MissingRules() {
  const { data = [] } = useQuery("missing_rules");
  return data.slice(0, MAX_MISSING_RULES).map(
    (each) =>
      html`<${Notice} key=${each.attribute} icon="lightbulb">
        On ${count(each.topics, "topic")} of <strong>${each.attribute}</strong>, such as${" "}
        <a href=${topicHref(each)}>${each.subject}</a>, the values all differ but look alike, so
        nothing is promoted. Give its policy a <code>question</code> or a <code>match</code> rule.
      <//>`,
  );
}

export function Topics({ params }) {
  const { q, of, status, sort } = params;
  const filter = { subject: patternOf(q), attribute: patternOf(of) };
  const listsFindings = Boolean(status) && status !== "contested";
  async function read(connection, page, signal) {
    if (sort && !status) return readContestedFirst(connection, filter, page, signal);
    const method = listsFindings ? "findings" : status ? "conflicts" : "topics";
    const more = { page, status: listsFindings ? status : undefined };
    return readPage(connection, method, { ...filter, ...more }, PAGE_SIZE, signal);
  }
  const query = usePages(read, [filter, status ?? null, sort ?? null], { inUrl: true });
  // While another status loads, the rows are still of the last kind.
  const showsFindings = query.data?.length > 0 && !("findings" in query.data[0]);
  const none = html`
    <${Empty}
      icon="layers"
      title="Nothing was observed yet"
      command="blackboard observe checkout root_cause dns"
    >
      A topic appears with its first observation. Make one from an agent, or from a terminal:
    <//>
  `;
  return html`
    <${Page}
      title="Topics"
      description="What the board holds on each subject and attribute. Losing values are kept."
      tools=${html`
        <${Search} label="Search subjects" />
        <${Search} param="of" label="Attribute" />
      `}
    >
      <${MissingRules} />
      <${Choices} param="status" label="Status" choices=${STATUSES} />
      <${Table}
        label="Topics"
        query=${query}
        keyOf=${({ subject, attribute, value }) => stringify([subject, attribute, value ?? null])}
        columns=${showsFindings ? FINDING_COLUMNS : topicColumns(Boolean(sort))}
        empty=${q || of || status ? html`<${NoMatch} />` : none}
      />
    <//>
  `;
}
