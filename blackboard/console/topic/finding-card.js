// One finding: its value, its confidence, and its evidence grouped by voice.

import { WriteButton } from "../ui/controls.js";
import { count, number, percent } from "../ui/format.js";
import { classes, html, useState } from "../ui/html.js";
import { Badge, Bar, Icon, State, Time, series } from "../ui/indicators.js";
import { href } from "../ui/route.js";
import { Evidence, Prose, Value } from "../ui/value.js";
import { contentKey } from "./changes.js";
import { Premises } from "./premises.js";
import { RulingDialog } from "./ruling.js";
import { Wordings } from "./wordings.js";

const MAX_COLLAPSED = 4;

const SHARED_REASONS = {
  origin: "same origin",
  group: "replicas of one model",
  copying: "they copy each other",
};

export function FindingState({ finding: { ruled, ruled_out, status } }) {
  if (ruled) return html`<${State} state="ruled" tone="good" />`;
  return html`<${State} state=${ruled_out ? "ruled out" : status} tone=${ruled_out ? "bad" : undefined} />`;
}

export function RuleButtons({ finding, opener, kind }) {
  const open = (against) => opener(RulingDialog, { chosen: finding, against });
  return html`
    ${!finding.ruled && html`<${WriteButton} kind=${kind} icon="gavel" onClick=${open(false)}>Rule for this<//>`}
    ${!finding.ruled_out && html`<${WriteButton} kind=${kind} icon="ban" onClick=${open(true)}>Rule out<//>`}
  `;
}

/** `snapshot` is what the user has seen. Without `opener` and `decision`, the card is read-only. */
export function FindingCard({ topic, finding, colour, removed, snapshot, opener, decision }) {
  const against = topic.findings.find(({ id }) => id !== finding.id)?.value;
  const hasNews = topic.version > snapshot?.version;
  const marks = {
    isNew: (each) => hasNews && !snapshot.observations.has(contentKey(each)),
    isMuted: ({ source }) => topic.muted.includes(source),
  };
  const byId = new Map(finding.observations.map((each) => [each.id, each]));
  const voices = (refutes) => finding.by_voice.filter((voice) => voice.refutes === refutes);
  const echoes = voices(false).reduce((sum, voice) => sum + voice.echoes.length, 0);
  const counted = new Set(finding.by_voice.flatMap(({ observations }) => observations));
  const uncounted = finding.observations.filter(({ id }) => !counted.has(id));
  const unlisted =
    finding.observations_for + finding.observations_against - finding.observations.length;
  return html`
    <article
      class=${classes("card finding", series(colour), finding.status, removed && "removed")}
      inert=${removed}
    >
      <div class="finding-value">
        <${Value} value=${finding.value} against=${against} />
        <${FindingState} finding=${finding} />
      </div>
      <div class="finding-confidence">
        <div class="row">
          <span class="confidence">${percent(finding.confidence)}</span>
          <span class="row tight end">
            <${Badge}>${count(finding.voices, "voice")}<//>
            ${
              echoes > 0 &&
              html`
                <${Badge} icon="corner-down-right">
                  ${number(echoes)} ${echoes === 1 ? "echo" : "echoes"}
                <//>
              `
            }
            ${
              finding.voices_against > 0 &&
              html`<${Badge} tone="bad" icon="ban">${number(finding.voices_against)} against<//>`
            }
          </span>
        </div>
        <${Bar} share=${finding.confidence} threshold=${topic.policy.threshold} label="Confidence" />
      </div>
      <div class="finding-evidence">
        <${Wordings} topic=${topic} finding=${finding} decision=${decision} />
        <${Voices} title="Backed by" voices=${voices(false)} byId=${byId} marks=${marks} />
        <${Voices} title="Ruled out by" voices=${voices(true)} byId=${byId} marks=${marks} />
        ${uncounted.length > 0 && html`<${Observations} title="Not counted" observations=${uncounted} marks=${marks} />`}
        <${Premises} topic=${topic} finding=${finding} />
        ${!finding.observations_for && html`<p class="muted">No agent backs this value.</p>`}
        ${unlisted > 0 && html`<p class="muted">And ${count(unlisted, "more observation")}.</p>`}
      </div>
      <div class="finding-foot">
        ${opener && html`<${RuleButtons} finding=${finding} opener=${opener} />`}
      </div>
    </article>
  `;
}

function Collapsible({ items, children }) {
  const [expanded, setExpanded] = useState(false);
  const shown =
    expanded || items.length <= MAX_COLLAPSED + 1 ? items : items.slice(0, MAX_COLLAPSED);
  return html`
    ${shown.map(children)}
    ${
      shown.length < items.length &&
      html`<button type="button" class="more" onClick=${() => setExpanded(true)}>
      Show ${number(items.length - shown.length)} more
    </button>`
    }
  `;
}

export function Observations({ title, observations, marks }) {
  return html`<div class="voices">
    <p class="eyebrow">${title}</p>
    <${Collapsible} items=${observations}>
      ${(each) => html`<${Observation} key=${each.id} observation=${each} marks=${marks} />`}
    <//>
  </div>`;
}

function Voices({ title, voices, byId, marks }) {
  if (!voices.length) return null;
  return html`
    <div class="voices">
      <p class="eyebrow">${title}</p>
      <${Collapsible} items=${voices}>
        ${(voice) => html`
          <${Voice} key=${voice.observations[0]} voice=${voice} byId=${byId} marks=${marks} />
        `}
      <//>
    </div>
  `;
}

function Voice({ voice, byId, marks }) {
  const echoes = new Set(voice.echoes);
  const all = voice.observations.map((id) => byId.get(id)).filter(Boolean);
  const firstHand = all.filter(({ id }) => !echoes.has(id));
  const origins = [...new Set(all.map(({ origin }) => origin).filter(Boolean))].join(", ");
  const reasons = voice.shared.map((kind) => SHARED_REASONS[kind]).filter(Boolean);
  return html`
    <div class=${classes("voice", voice.refutes && "refutes")}>
      ${
        firstHand.length > 1 &&
        html`
          <p class="voice-shared">
            <${Icon} name="copy" />
            ${number(firstHand.length)} count as one
            voice${reasons.length > 0 && `: ${reasons.join(", ")}`}
          </p>
        `
      }
      <${Collapsible} items=${[...firstHand, ...all.filter(({ id }) => echoes.has(id))]}>
        ${(each) => html`
          <${Observation}
            key=${each.id}
            observation=${each}
            echo=${echoes.has(each.id)}
            marks=${marks}
          />
        `}
      <//>
      ${origins && html`<p class="muted truncate" title=${origins}>Origin: ${origins}</p>`}
    </div>
  `;
}

function Observation({ observation, echo, marks }) {
  const { source, confidence, observed_at, note, evidence } = observation;
  return html`<div class=${classes("observation", echo && "echo")}>
    <div class="observation-head">
      ${echo && html`<${Icon} name="corner-down-right" />`}
      <a class="observation-source" href=${href("source", { name: source })}>${source}</a>
      ${marks?.isNew(observation) && html`<${Badge} tone="info">new<//>`}
      ${marks?.isMuted(observation) && html`<${Badge} tone="warn">muted<//>`}
      ${
        echo
          ? html`<${Badge} title="It repeats another report">echo, adds no weight<//>`
          : confidence !== null && html`<span>says ${percent(confidence)}</span>`
      }
      ${!echo && html`<span class="end"><${Time} time=${observed_at} /></span>`}
    </div>
    ${note && html`<${Prose} text=${note} />`}
    <${Evidence} items=${evidence} />
  </div>`;
}
