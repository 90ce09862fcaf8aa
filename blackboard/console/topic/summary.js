// A topic's question, state and policy, and the buttons that act on the whole topic.

import { WriteButton } from "../ui/controls.js";
import { count, duration, percent } from "../ui/format.js";
import { classes, html } from "../ui/html.js";
import { Badge, Icon, State } from "../ui/indicators.js";
import { Prose } from "../ui/value.js";
import { JoinDialog } from "./join.js";
import { Leaders } from "./leaders.js";
import { MergeDialog } from "./merge.js";
import { AskDialog } from "./question.js";
import { RulingDialog, Rulings, WithdrawDialog } from "./ruling.js";

export function TopicState({ topic }) {
  if (topic.contested) return html`<${State} state="contested" />`;
  if (topic.ruling) return html`<${State} state="ruled" tone="good" />`;
  if (topic.promoted.length) return html`<${State} state="promoted" />`;
  if (topic.waiting) return html`<${State} state="waiting" />`;
  if (!topic.findings.length) return null;
  const isRejected = topic.findings.every(({ status }) => status === "rejected");
  return html`<${State} state=${isRejected ? "rejected" : "undecided"} />`;
}

export function TopicSummary({ topic, opener }) {
  const { ruling, contested, promoted } = topic;
  const tone = contested ? "warn" : promoted.length ? "good" : "plain";
  const icon = ruling ? "gavel" : contested ? "split" : promoted.length ? "circle-check" : "clock";
  return html`<div class=${classes("topic-summary", tone)}>
    <span class="icon-badge ${tone}"><${Icon} name=${icon} /></span>
    <div class="stack compact">
      ${topic.question && html`<${Prose} text=${topic.question} kind="value question" />`}
      <${Why} why=${topic.why} />
      ${contested && html`<${Leaders} topic=${topic} />`}
      <${Rulings} topic=${topic} shownText=${topic.why} />
      ${opener && html`<${Actions} topic=${topic} opener=${opener} />`}
    </div>
  </div>`;
}

function Actions({ topic: { ruling, rulings, contested, promoted, findings }, opener }) {
  return html`<div class="row">
    <${WriteButton} kind=${contested && "primary"} icon="gavel" data-key="r" onClick=${opener(RulingDialog)}>
      ${ruling ? "Rule again" : "Make a ruling"}
    <//>
    ${
      rulings.length > 0 &&
      html`<${WriteButton} icon="undo-2" onClick=${opener(WithdrawDialog)}>
        ${rulings.length > 1 ? "Withdraw rulings" : "Withdraw ruling"}
      <//>`
    }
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
    <${WriteButton} icon="link" onClick=${opener(JoinDialog)}>Join a topic<//>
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

export function PolicyLine({ policy }) {
  const { threshold, min_voices, requires, many, half_life, tolerance, match, quorum, within } =
    policy;
  return html`<p class="row muted">
    <span>
      Promotion takes ${
        policy.precision && threshold === 1
          ? "audits that certify a threshold,"
          : `${percent(threshold)} confidence`
      }
      ${" and "}${count(min_voices, "independent voice")}.
    </span>
    ${requires.map((name) => html`<${Badge}>requires ${name}<//>`)}
    ${policy.precision && html`<${Badge}>precision ${percent(policy.precision)}<//>`}
    ${many && html`<${Badge}>many values<//>`}
    ${half_life && html`<${Badge}>half-life ${duration(half_life)}<//>`}
    ${tolerance !== null && html`<${Badge}>tolerance ${tolerance}<//>`}
    ${match && html`<${Badge}>match ${typeof match === "string" ? match : "by fields"}<//>`}
    ${quorum && html`<${Badge}>quorum ${quorum}<//>`}
    ${within && html`<${Badge}>within ${duration(within)}<//>`}
    ${policy.choices && html`<${Badge}>${count(policy.choices.length, "choice")}<//>`}
    ${policy.schema && html`<${Badge}>schema<//>`}
    ${policy.ask > 0 && html`<${Badge}>asks ${count(policy.ask, "agent")}<//>`}
  </p>`;
}
