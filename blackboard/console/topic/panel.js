// One topic: the verdict, the rivals side by side, and what a person can do about it.

import { stringify } from "../link/exact.js";
import { Act, Button } from "../ui/controls.js";
import { openDialog } from "../ui/dialog.js";
import { count, duration, percent } from "../ui/format.js";
import { classes, html, useState } from "../ui/html.js";
import { Empty } from "../ui/layout.js";
import { Badge, Icon, Notice, State, Time } from "../ui/marks.js";
import { useSteady } from "../ui/steady.js";
import { Brief, Prose } from "../ui/value.js";
import { AskDialog, Inquiry } from "./asking.js";
import { Leaders } from "./leaders.js";
import { MergeDialog, UnmergeDialog } from "./merging.js";
import { Rival } from "./rival.js";
import { Changes, RulingDialog, WithdrawDialog } from "./ruling.js";

const FOLDED_RIVALS = 6;

export const topicKey = ({ subject, attribute }) => JSON.stringify([subject, attribute]);

export function Standing({ topic }) {
  if (topic.contested) return html`<${State} state="contested" />`;
  if (topic.ruling) return html`<${State} state="ruled" tone="good" />`;
  if (topic.promoted.length) return html`<${State} state="promoted" />`;
  return topic.findings.length > 0 && html`<${State} state="undecided" />`;
}

/** `colourOf(value, index)` picks a series. A `past` topic can only be looked at. */
export function TopicPanel({ topic, past = false, colourOf = (_, index) => index }) {
  const [seen, setSeen] = useState(topic.version);
  const [whole, setWhole] = useState(false);
  const shown = whole ? topic.findings : topic.findings.slice(0, FOLDED_RIVALS);
  const { rows, hold } = useSteady(shown, (finding) => stringify(finding.value), past);
  // A person's own write is no news to them, but it must not hide what they have yet to read.
  const onOwnWrite = ({ version }) => seen >= topic.version && setSeen(version);
  const act = past
    ? null
    : (Dialog, more) => () =>
        openDialog(Dialog, { topic, seen, onSeen: setSeen, onOwnWrite, ...more });
  if (!topic.findings.length) {
    return html`
      <div class="card flush">
        <${Empty} icon="layers" title="Nothing stands on this topic">
          ${past ? "No agent had a current observation of it then." : "No agent has a current observation of it."}
        <//>
      </div>
    `;
  }
  const rivalOf = (finding) => topic.findings.find((other) => other !== finding);
  return html`
    <div class="stack" ...${hold}>
      <${Verdict} topic=${topic} act=${act} />
      <div class="rivals">
        ${rows.map(
          ({ key, item, gone }, index) => html`
            <${Rival}
              key=${key}
              topic=${topic}
              finding=${item}
              against=${rivalOf(item)?.value}
              colour=${colourOf(item.value, index)}
              gone=${gone}
              seen=${past ? Infinity : seen}
              onRule=${act?.(RulingDialog, { chosen: item })}
            />
          `,
        )}
      </div>
      ${
        shown.length < topic.findings.length &&
        html`
          <${Button} onClick=${() => setWhole(true)}>
            Show all ${count(topic.findings.length, "value")}
          <//>
        `
      }
      ${act && html`<${Wordings} topic=${topic} act=${act} />`}
      <${Policy} policy=${topic.policy} />
      ${
        act &&
        html`
          <div class="news">
            <${Inquiry} topic=${topic} />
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

function Verdict({ topic, act }) {
  const { ruling, contested, promoted, findings } = topic;
  const tone = contested ? "warn" : promoted.length ? "good" : "plain";
  const icon = ruling ? "gavel" : contested ? "split" : promoted.length ? "circle-check" : "clock";
  return html`<div class=${classes("verdict", tone)}>
    <span class="emblem ${tone}"><${Icon} name=${icon} /></span>
    <div class="stack close">
      <${Why} why=${topic.why} />
      ${contested && html`<${Leaders} topic=${topic} />`}
      ${
        ruling &&
        html`<div class="ruling">
        <p class="about">Ruled by <strong>${ruling.by}</strong> <${Time} time=${ruling.time} /></p>
        ${!topic.why.includes(ruling.reason.replace(/\.+$/, "")) && html`<${Prose} text=${ruling.reason} />`}
      </div>`
      }
      ${
        act &&
        html`<div class="row">
        <${Act} kind=${contested && "primary"} icon="gavel" data-key="r" onClick=${act(RulingDialog)}>
          ${ruling ? "Rule again" : "Make a ruling"}
        <//>
        ${ruling && html`<${Act} icon="undo-2" onClick=${act(WithdrawDialog)}>Withdraw ruling<//>`}
        ${
          !promoted.length &&
          html`<${Act} icon="message-circle-question-mark" data-key="a" onClick=${act(AskDialog)}>
            Ask for another opinion
          <//>`
        }
        ${
          findings.length > 1 &&
          html`<${Act} icon="merge" data-key="m" onClick=${act(MergeDialog)}>Merge wordings<//>`
        }
      </div>`
      }
    </div>
  </div>`;
}

/** The server's account ends with what is lacking. Someone in a hurry reads that first. */
function Why({ why }) {
  const [, account, lack] = /^(Sources disagree.*\.) (.* needs .*)$/s.exec(why) ?? [];
  if (!lack) return html`<p class="why">${why}</p>`;
  return html`<div class="why">
    <p><strong>${lack}</strong></p>
    <p class="about">${account}</p>
  </div>`;
}

const Quoted = ({ value }) => html`<strong><${Brief} value=${value} most=${60} /></strong>`;

const quotedList = (values) =>
  values.map((value, at) => html`${at > 0 && ", "}<${Quoted} value=${value} />`);

function Wordings({ topic, act }) {
  return html`
    ${topic.similar.slice(0, 3).map(
      (pair) =>
        html`<${Notice}
          icon="lightbulb"
          action=${html`<${Act} kind="small" onClick=${act(MergeDialog, { suggested: pair })}>Merge these<//>`}
        >
          <${Quoted} value=${pair[0]} /> and <${Quoted} value=${pair[1]} /> may be two wordings of one thing.
        <//>`,
    )}
    ${topic.merges.map(
      (merge) =>
        html`<${Notice}
          tone="plain"
          icon="merge"
          action=${html`<${Act} kind="small" onClick=${act(UnmergeDialog, { merge })}>Unmerge<//>`}
        >
          ${merge.by} merged ${quotedList(merge.values)} into <${Quoted} value=${merge.into} />.
        <//>`,
    )}
  `;
}

function Policy({ policy }) {
  const { threshold, min_voices, requires, many, half_life, tolerance } = policy;
  return html`<p class="row about">
    <span>
      Promotion takes ${percent(threshold)} confidence (the tick on each bar)
      and ${count(min_voices, "independent voice")}.
    </span>
    ${requires.map((name) => html`<${Badge}>requires ${name}<//>`)}
    ${many && html`<${Badge}>many values<//>`}
    ${half_life && html`<${Badge}>half-life ${duration(half_life)}<//>`}
    ${tolerance !== null && html`<${Badge}>tolerance ${tolerance}<//>`}
  </p>`;
}
