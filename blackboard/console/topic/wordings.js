// The wordings that count as one finding, why they do, and buttons that part them.

import { stringify } from "../api/json.js";
import { ActionButton, WriteButton } from "../ui/controls.js";
import { count, number } from "../ui/format.js";
import { html } from "../ui/html.js";
import { Notice } from "../ui/indicators.js";
import { Quoted, ShortValue, quotedList, shortText } from "../ui/value.js";
import { decide } from "./dialog.js";
import { MergeDialog } from "./merge.js";

const MAX_LISTED = 8;
const MAX_SUGGESTIONS = 3;

const RULES = {
  text: "they differ only in case, accents, articles or punctuation",
  number: "they are the same quantity",
  date: "they are the same date or time",
  boolean: "they are the same yes or no",
  answer: "they give the same answer",
};

function whyJoined({ policy: { match, tolerance }, question }) {
  const rule = match ?? (question ? "answer" : "exact");
  const within = tolerance === null ? "" : `, to within ${tolerance}`;
  if (typeof rule !== "string") return `by their fields ${Object.keys(rule).join(", ")}`;
  return rule in RULES ? `by the rule "${rule}": ${RULES[rule]}${within}` : `as equal${within}`;
}

/** Each distinct wording of a finding, with the sources that used it. */
function wordingsOf({ observations }) {
  const groups = Map.groupBy(observations, ({ value }) => stringify(value));
  return [...groups.values()].map((group) => ({
    value: group[0].value,
    sources: [...new Set(group.map(({ source }) => source))],
  }));
}

const unmerge = (decision, values, done) => async (connection) => {
  await decide(connection, decision, "unmerge", { values, if_version: decision.topic.version });
  return done;
};

/** Without `decision`, it only shows them. */
export function Wordings({ topic, finding, decision }) {
  const wordings = finding.matched ? wordingsOf(finding) : [];
  if (wordings.length < 2) return null;
  const among = wordings.map(({ value }) => value);
  const more = wordings.length - MAX_LISTED;
  return html`<div class="voices">
    <p class="eyebrow">${count(wordings.length, "wording")}</p>
    <p class="muted">Joined ${whyJoined(topic)}.</p>
    <ul class="wordings">
      ${wordings.slice(0, MAX_LISTED).map(({ value, sources }) => {
        const text = shortText(value, 60, among);
        return html`<li key=${stringify(value)}>
          <span>
            <${ShortValue} value=${value} maxLength=${300} among=${among} />
            <span class="muted block">${sources.join(", ")}</span>
          </span>
          ${
            decision &&
            html`<${ActionButton}
              kind="small"
              label="Part ${text}"
              write=${unmerge(decision, [value], `${text} counts by itself now.`)}
            >Part<//>`
          }
        </li>`;
      })}
    </ul>
    ${more > 0 && html`<p class="muted">And ${number(more)} more.</p>`}
  </div>`;
}

export function MergeNotices({ topic, decision, opener }) {
  const separated = "The wordings are separate again.";
  return html`
    ${topic.similar.slice(0, MAX_SUGGESTIONS).map(
      (pair) =>
        html`<${Notice}
          icon="lightbulb"
          action=${html`<${WriteButton} kind="small" onClick=${opener(MergeDialog, { suggested: pair })}>Merge these<//>`}
        >
          <${Quoted} value=${pair[0]} among=${pair} /> and <${Quoted} value=${pair[1]} among=${pair} />
          ${" may be two wordings of one thing."}
        <//>`,
    )}
    ${topic.merges.map(
      ({ by, values, into }) =>
        html`<${Notice}
          tone="plain"
          icon="merge"
          action=${html`<${ActionButton} kind="small" write=${unmerge(decision, values, separated)}>Unmerge<//>`}
        >
          ${by} merged ${quotedList(values)} into <${Quoted} value=${into} among=${values} />.
        <//>`,
    )}
  `;
}
