// What people and judges have decided on a topic.

import { usePaged } from "../api/queries.js";
import { Pager } from "../ui/controls.js";
import { html } from "../ui/html.js";
import { Time } from "../ui/indicators.js";
import { Prose, Quoted, quotedList } from "../ui/value.js";
import { topicParams } from "./names.js";

const quoted = ({ value }) => html`<${Quoted} value=${value} />`;

const DESCRIPTIONS = {
  rule: (each) => html`ruled for ${quoted(each)}`,
  rule_out: (each) => html`ruled out ${quoted(each)}`,
  withdraw: () => "withdrew the rulings",
  merge: (each) => html`merged ${quotedList(each.values)} into ${quoted(each)}`,
  unmerge: ({ values }) =>
    values.length ? html`parted ${quotedList(values)}` : "parted all wordings",
  label: (each) => html`labelled it ${quoted(each)}`,
  unlabel: () => "removed the label",
};

export function Decisions({ topic }) {
  const { data, pager } = usePaged("topic_decisions", topicParams(topic), 10);
  if (!data?.length) return null;
  return html`<section class="card" aria-label="Decisions">
    <div class="section-head"><p class="eyebrow">Decisions, newest first</p></div>
    <ol class="events">
      ${data.map(
        (each) => html`<li key=${each.seq}>
          <p class="muted">
            <strong>${each.by}</strong> ${DESCRIPTIONS[each.kind](each)} · <${Time} time=${each.time} />
          </p>
          ${each.reason && html`<${Prose} text=${each.reason} />`}
        </li>`,
      )}
    </ol>
    <${Pager} pager=${pager} />
  </section>`;
}
