// One topic: its summary, its findings side by side, and the operator's actions.

import { stringify } from "../api/json.js";
import { Button, WriteButton } from "../ui/controls.js";
import { openDialog } from "../ui/dialog.js";
import { count, duration, percent } from "../ui/format.js";
import { classes, html, useState } from "../ui/html.js";
import { Badge, Icon, Notice, State, Time } from "../ui/indicators.js";
import { Empty } from "../ui/layout.js";
import { useStableList } from "../ui/stable-list.js";
import { Prose, ShortValue } from "../ui/value.js";
import { FindingCard } from "./finding-card.js";
import { Leaders } from "./leaders.js";
import { MergeDialog, UnmergeDialog } from "./merge.js";
import { AskDialog, QuestionStatus } from "./question.js";
import { Changes, RulingDialog, WithdrawDialog } from "./ruling.js";

const MAX_COLLAPSED_FINDINGS = 6;

export const topicKey = ({ subject, attribute }) => JSON.stringify([subject, attribute]);

export function TopicState({ topic }) {
  if (topic.contested) return html`<${State} state="contested" />`;
  if (topic.ruling) return html`<${State} state="ruled" tone="good" />`;
  if (topic.promoted.length) return html`<${State} state="promoted" />`;
  if (topic.waiting) return html`<${State} state="waiting" />`;
  return topic.findings.length > 0 && html`<${State} state="undecided" />`;
}

/** `colourOf(value, index)` picks a series. A `past` topic is read-only. */
export function TopicPanel({ topic, past = false, colourOf = (_, index) => index }) {
  const [seen, setSeen] = useState(topic.version);
  const [expanded, setExpanded] = useState(false);
  const shown = expanded ? topic.findings : topic.findings.slice(0, MAX_COLLAPSED_FINDINGS);
  const { rows, pointerHandlers } = useStableList(
    shown,
    (finding) => stringify(finding.value),
    past,
  );
  // The user's own write counts as seen, unless that would hide earlier unseen changes.
  const onOwnWrite = ({ version }) => seen >= topic.version && setSeen(version);
  const opener = past
    ? null
    : (Dialog, more) => () =>
        openDialog(Dialog, { topic, seen, onSeen: setSeen, onOwnWrite, ...more });
  if (!topic.findings.length) {
    return html`
      <div class="card flush">
        <${Empty} icon="layers" title="This topic has no findings">
          ${topic.question && html`<${Prose} text=${topic.question} />`}
          ${topic.abstentions.length ? topic.why : past ? "No agent had a current observation of it then." : "No agent has a current observation of it."}
        <//>
      </div>
    `;
  }
  const otherFinding = (finding) => topic.findings.find((other) => other !== finding);
  return html`
    <div class="stack" ...${pointerHandlers}>
      <${TopicSummary} topic=${topic} opener=${opener} />
      <div class="findings">
        ${rows.map(
          ({ key, item, removed }, index) => html`
            <${FindingCard}
              key=${key}
              topic=${topic}
              finding=${item}
              against=${otherFinding(item)?.value}
              colour=${colourOf(item.value, index)}
              removed=${removed}
              seen=${past ? Infinity : seen}
              onRule=${opener?.(RulingDialog, { chosen: item })}
            />
          `,
        )}
      </div>
      ${
        shown.length < topic.findings.length &&
        html`
          <${Button} onClick=${() => setExpanded(true)}>
            Show all ${count(topic.findings.length, "value")}
          <//>
        `
      }
      ${opener && html`<${MergeNotices} topic=${topic} opener=${opener} />`}
      <${Policy} policy=${topic.policy} />
      ${
        opener &&
        html`
          <div class="updates">
            <${QuestionStatus} topic=${topic} />
            ${
              topic.version > seen &&
              html`<${Changes} topic=${topic} seen=${seen} onSeen=${setSeen} role="status" />`
            }
          </div>
        `
      }
    </div>
  `;
}

function TopicSummary({ topic, opener }) {
  const { ruling, contested, promoted, findings } = topic;
  const tone = contested ? "warn" : promoted.length ? "good" : "plain";
  const icon = ruling ? "gavel" : contested ? "split" : promoted.length ? "circle-check" : "clock";
  return html`<div class=${classes("topic-summary", tone)}>
    <span class="icon-badge ${tone}"><${Icon} name=${icon} /></span>
    <div class="stack compact">
      ${topic.question && html`<div class="muted"><${Prose} text=${topic.question} /></div>`}
      <${Why} why=${topic.why} />
      ${contested && html`<${Leaders} topic=${topic} />`}
      ${
        ruling &&
        html`<div class="ruling">
        <p class="muted">Ruled by <strong>${ruling.by}</strong> <${Time} time=${ruling.time} /></p>
        ${!topic.why.includes(ruling.reason.replace(/\.+$/, "")) && html`<${Prose} text=${ruling.reason} />`}
      </div>`
      }
      ${
        opener &&
        html`<div class="row">
        <${WriteButton} kind=${contested && "primary"} icon="gavel" data-key="r" onClick=${opener(RulingDialog)}>
          ${ruling ? "Rule again" : "Make a ruling"}
        <//>
        ${ruling && html`<${WriteButton} icon="undo-2" onClick=${opener(WithdrawDialog)}>Withdraw ruling<//>`}
        ${
          !promoted.length &&
          html`<${WriteButton} icon="message-circle-question-mark" data-key="a" onClick=${opener(AskDialog)}>
            Ask for another opinion
          <//>`
        }
        ${
          findings.length > 1 &&
          html`<${WriteButton} icon="merge" data-key="m" onClick=${opener(MergeDialog)}>Merge wordings<//>`
        }
      </div>`
      }
    </div>
  </div>`;
}

/** The server's explanation says what promotion still needs, which is shown first. */
function Why({ why }) {
  const [, explanation, missing, notes] =
    /^(Sources disagree.*\.) (.* needs .*? settle it\.)(.*)$/s.exec(why) ?? [];
  if (!missing) return html`<p class="why">${why}</p>`;
  return html`<div class="why">
    <p><strong>${missing}</strong></p>
    <p class="muted">${explanation}</p>
    ${notes && html`<p class="muted">${notes}</p>`}
  </div>`;
}

const Quoted = ({ value }) =>
  html`<strong><${ShortValue} value=${value} maxLength=${60} /></strong>`;

const quotedList = (values) =>
  values.map((value, at) => html`${at > 0 && ", "}<${Quoted} value=${value} />`);

const wordingsOf = (finding) => [
  ...new Map(finding.observations.map(({ value }) => [stringify(value), value])).values(),
];

function MergeNotices({ topic, opener }) {
  return html`
    ${topic.similar.slice(0, 3).map(
      (pair) =>
        html`<${Notice}
          icon="lightbulb"
          action=${html`<${WriteButton} kind="small" onClick=${opener(MergeDialog, { suggested: pair })}>Merge these<//>`}
        >
          <${Quoted} value=${pair[0]} /> and <${Quoted} value=${pair[1]} /> may be two wordings of one thing.
        <//>`,
    )}
    ${topic.findings
      .filter((finding) => finding.matched)
      .slice(0, MAX_COLLAPSED_FINDINGS)
      .map(
        (finding) =>
          html`<${Notice}
          tone="plain"
          icon="merge"
          action=${html`<${WriteButton} kind="small" onClick=${opener(UnmergeDialog, { merge: { values: wordingsOf(finding) } })}>Part them<//>`}
        >
          A match rule joined ${count(wordingsOf(finding).length, "wording")} as <${Quoted} value=${finding.value} />.
        <//>`,
      )}
    ${topic.merges.map(
      (merge) =>
        html`<${Notice}
          tone="plain"
          icon="merge"
          action=${html`<${WriteButton} kind="small" onClick=${opener(UnmergeDialog, { merge })}>Unmerge<//>`}
        >
          ${merge.by} merged ${quotedList(merge.values)} into <${Quoted} value=${merge.into} />.
        <//>`,
    )}
  `;
}

function Policy({ policy }) {
  const { threshold, min_voices, requires, many, half_life, tolerance, match, quorum, within } = policy;
  return html`<p class="row muted">
    <span>
      Promotion takes ${
        policy.precision && threshold === 1
          ? "audits that certify a threshold,"
          : `${percent(threshold)} confidence (the tick on each bar)`
      }
      and ${count(min_voices, "independent voice")}.
    </span>
    ${requires.map((name) => html`<${Badge}>requires ${name}<//>`)}
    ${policy.precision && html`<${Badge}>precision ${percent(policy.precision)}<//>`}
    ${many && html`<${Badge}>many values<//>`}
    ${half_life && html`<${Badge}>half-life ${duration(half_life)}<//>`}
    ${tolerance !== null && html`<${Badge}>tolerance ${tolerance}<//>`}
    ${match && html`<${Badge}>match ${typeof match === "string" ? match : "by fields"}<//>`}
    ${quorum && html`<${Badge}>quorum ${quorum}<//>`}
    ${within && html`<${Badge}>within ${duration(within)}<//>`}
  </p>`;
}
