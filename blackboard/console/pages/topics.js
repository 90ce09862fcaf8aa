// Every topic with its leading value, or every finding of one status.

import { stringify } from "../api/json.js";
import { patternOf, usePaged, useQuery } from "../api/queries.js";
import { Choices, Search, choicesOf } from "../ui/controls.js";
import { count, number } from "../ui/format.js";
import { html } from "../ui/html.js";
import { Meter, Notice, State } from "../ui/indicators.js";
import { Empty, NoMatch, Page, Table } from "../ui/layout.js";
import { topicHref } from "../ui/route.js";
import { ShortValue } from "../ui/value.js";

const MAX_MISSING_RULES = 3;

const STATUSES = [["", "Leaders"], ...choicesOf("promoted candidate outranked rejected").slice(1)];

const COLUMNS = [
  {
    title: "Topic",
    cell: (finding) =>
      html`<a class="row-link" href=${topicHref(finding)}>${finding.subject}</a>
        <p class="muted">${finding.attribute}</p>`,
  },
  {
    title: "Value",
    kind: "own-line",
    cell: ({ value }) => html`<${ShortValue} value=${value} />`,
  },
  {
    title: "Status",
    cell: ({ status, ruled }) =>
      ruled ? html`<${State} state="ruled" tone="good" />` : html`<${State} state=${status} />`,
  },
  {
    title: "Confidence",
    cell: ({ confidence }) => html`<${Meter} share=${confidence} label="Confidence" />`,
  },
  { title: "Voices", kind: "amount hide-on-phone", cell: ({ voices }) => number(voices) },
];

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
  const { q, of, status } = params;
  const filter = { subject: patternOf(q), attribute: patternOf(of), status, best: !status };
  const query = usePaged("findings", filter);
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
        keyOf=${({ subject, attribute, value }) => stringify([subject, attribute, status ? value : null])}
        columns=${COLUMNS}
        empty=${q || of || status ? html`<${NoMatch} />` : none}
      />
    <//>
  `;
}
