// What a finding rests on, and what rests on it.

import { readPage, useLive } from "../api/queries.js";
import { count, number } from "../ui/format.js";
import { html } from "../ui/html.js";
import { Notice, State } from "../ui/indicators.js";
import { Quoted, ShortValue } from "../ui/value.js";
import { TopicLink } from "./names.js";

const MAX_LISTED = 5;
const MAX_COUNTED = 100;
const MAX_FINDINGS = 10;

function Linked({ finding }) {
  if (finding.subject === null) return html`<li>a finding that is no longer on the board</li>`;
  return html`<li class="row tight">
    <${TopicLink} topic=${finding} />
    <${ShortValue} value=${finding.value} maxLength=${40} />
    <${State} state=${finding.status ?? "no support"} />
  </li>`;
}

export function Premises({ topic, finding }) {
  const premises = topic.premises.filter(({ id }) => finding.given.includes(id));
  if (!premises.length) return null;
  return html`<div class="voices">
    <p class="eyebrow">Rests on</p>
    <ul class="linked">${premises.map((each) => html`<${Linked} finding=${each} />`)}</ul>
    ${
      finding.fallen.length > 0 &&
      html`<p class="muted">Reports that rest on a finding that is not promoted do not count.</p>`
    }
  </div>`;
}

/** The findings that rest on these. `atRisk` warns that the user's decision may overturn them. */
export function Dependants({ findings, atRisk = false }) {
  const shown = findings.slice(0, MAX_FINDINGS);
  const ids = shown.map(({ id }) => id);
  const read = (connection) => (finding) =>
    readPage(connection, "dependants", { finding }, MAX_COUNTED);
  const { data, error, stale } = useLive(
    (connection) => Promise.all(ids.map(read(connection))),
    ids,
  );
  if (error)
    return html`<${Notice} tone="warn">What rests on it is not known: ${error.message}<//>`;
  if (!data || stale) return null;
  return shown.map(({ id, value }, at) => {
    const { items, next } = data[at];
    const more = items.length - MAX_LISTED;
    return (
      items.length > 0 &&
      html`<${Notice} key=${id} tone=${atRisk ? "warn" : "plain"} icon="workflow">
        <p>
          ${next && "Over "}${count(items.length, "finding")} ${items.length === 1 ? "rests" : "rest"}
          ${" on "}<${Quoted} value=${value} />.
          ${atRisk && " If it is demoted, the reports that rest on it stop counting."}
        </p>
        <ul class="linked">
          ${items.slice(0, MAX_LISTED).map((each) => html`<${Linked} finding=${each} />`)}
          ${more > 0 && html`<li>and ${number(more)} more</li>`}
        </ul>
      <//>`
    );
  });
}
