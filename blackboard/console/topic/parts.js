// A set item by item, and an object field by field.

import { isContainer, stringify } from "../api/json.js";
import { literal, usePaged } from "../api/queries.js";
import { count, number } from "../ui/format.js";
import { html } from "../ui/html.js";
import { Badge, Meter } from "../ui/indicators.js";
import { Table } from "../ui/layout.js";
import { topicHref } from "../ui/route.js";
import { ShortValue } from "../ui/value.js";
import { FindingState, RuleButtons } from "./finding-card.js";
import { Leaders } from "./leaders.js";
import { topicKey, valuesOf } from "./names.js";
import { TopicState } from "./summary.js";

const MAX_OBJECTS = 4;
const MAX_NAMES = 4;
const MAX_FIELDS = 50;

function sourcesOf({ observations, observations_for }) {
  const backers = observations.filter(({ refutes }) => !refutes).slice(0, MAX_NAMES);
  const more = observations_for - backers.length;
  const names = backers.map(({ source }) => source).join(", ") || "nobody";
  return more > 0 ? `${names} and ${number(more)} more` : names;
}

export function Items({ topic, findings, opener }) {
  const among = findings.map(({ value }) => value);
  const columns = [
    {
      title: "Item",
      cell: ({ value }) =>
        html`<strong><${ShortValue} value=${value} maxLength=${200} among=${among} /></strong>`,
    },
    { title: "Status", cell: (finding) => html`<${FindingState} finding=${finding} />` },
    {
      title: "Confidence",
      cell: ({ confidence }) => html`<${Meter} share=${confidence} label="Confidence" />`,
    },
    {
      title: "Listed by",
      label: "Listed by",
      kind: "own-line",
      cell: (finding) => html`
        ${sourcesOf(finding)}
        ${finding.left_out > 0 && html`<p class="muted">left out of ${count(finding.left_out, "list")}</p>`}
      `,
    },
    opener && {
      title: "Ruling",
      cell: (finding) =>
        html`<span class="row tight"><${RuleButtons} kind="small" finding=${finding} opener=${opener} /></span>`,
    },
  ];
  const label = `Items of ${count(topic.lists, "list")}`;
  return html`<${Table} label=${label} query=${{ data: findings }} columns=${columns.filter(Boolean)} />`;
}

const isObject = (value) => isContainer(value) && !Array.isArray(value);

/** The members of an object, with nested ones named by their path. */
const fieldsOf = (object, path = []) =>
  Object.entries(object).flatMap(([name, member]) =>
    isObject(member) && Object.keys(member).length
      ? fieldsOf(member, [...path, name])
      : [[stringify([...path, name]), member]],
  );

/** Where rival values are objects: their fields side by side, those that differ first. */
export function FieldComparison({ topic }) {
  const rivals = topic.findings.filter(({ value }) => isObject(value)).slice(0, MAX_OBJECTS);
  if (rivals.length < 2) return null;
  const objects = rivals.map(({ value }) => new Map(fieldsOf(value)));
  const rows = [...new Set(objects.flatMap((fields) => [...fields.keys()]))].map((id) => {
    const members = objects.map((fields) => fields.get(id));
    return { id, members, differs: new Set(members.map(stringify)).size > 1 };
  });
  rows.sort((a, b) => b.differs - a.differs);
  const columns = [
    {
      title: "Field",
      cell: ({ id, differs }) =>
        html`<span class="row"><strong>${JSON.parse(id).join(".")}</strong>${differs && html`<${Badge} tone="warn">differs<//>`}</span>`,
    },
    ...rivals.map((finding, at) => ({
      title: html`<span class="wraps">${sourcesOf(finding)}</span>`,
      label: `${sourcesOf(finding)}:`,
      cell: ({ members }) =>
        members[at] === undefined
          ? html`<span class="muted">left out</span>`
          : html`<${ShortValue} value=${members[at]} among=${members.filter((each) => each !== undefined)} />`,
    })),
  ];
  return html`
    <${Table} label="Field by field" query=${{ data: rows.slice(0, MAX_FIELDS) }} columns=${columns} />
    ${rows.length > MAX_FIELDS && html`<p class="muted">And ${count(rows.length - MAX_FIELDS, "more field")}.</p>`}
  `;
}

const FIELD_COLUMNS = [
  {
    title: "Field",
    cell: (topic) => html`<a href=${topicHref(topic)}>${topic.attribute}</a>`,
  },
  { title: "Status", cell: (topic) => html`<${TopicState} topic=${topic} />` },
  {
    title: "Value",
    kind: "own-line",
    cell: (topic) =>
      topic.contested
        ? html`<${Leaders} topic=${topic} />`
        : html`<${ShortValue} value=${valuesOf(topic)[0]} />`,
  },
];

/** Where the topic is one field of an object that was observed field by field: all its fields. */
export function SiblingFields({ topic: { subject, attribute } }) {
  const object = attribute.slice(0, attribute.lastIndexOf("."));
  const query = usePaged(
    "topics",
    { subject: literal(subject), attribute: `${literal(object)}.*` },
    MAX_FIELDS,
  );
  if (!(query.data?.length > 1)) return null;
  const data = query.data.toSorted((a, b) => a.attribute.localeCompare(b.attribute));
  return html`
    <p class="eyebrow">All fields of ${object}</p>
    <${Table} label="All fields" query=${{ ...query, data }} keyOf=${topicKey} columns=${FIELD_COLUMNS} />
  `;
}
