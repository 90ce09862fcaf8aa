// One finding: its value, its confidence, and its evidence grouped by voice.

import { WriteButton } from "../ui/controls.js";
import { count, number, percent } from "../ui/format.js";
import { classes, html, useState } from "../ui/html.js";
import { Badge, Bar, Icon, State, Time, series } from "../ui/indicators.js";
import { href } from "../ui/route.js";
import { Evidence, Prose, Value } from "../ui/value.js";

const MAX_COLLAPSED = 4;

const SHARED_REASONS = {
  origin: "same origin",
  group: "replicas of one model",
  copying: "they copy each other",
};

export function FindingCard({ topic, finding, against, colour, removed, seen, onRule }) {
  const byId = new Map(finding.observations.map((each) => [each.id, each]));
  const voices = (refutes) => finding.by_voice.filter((voice) => voice.refutes === refutes);
  const echoes = voices(false).reduce((sum, voice) => sum + voice.echoes.length, 0);
  const unlisted =
    finding.observations_for + finding.observations_against - finding.observations.length;
  return html`
    <article
      class=${classes("card finding", series(colour), finding.status, removed && "removed")}
      inert=${removed}
    >
      <div class="finding-value">
        <${Value} value=${finding.value} against=${against} />
        <${State}
          state=${finding.ruled ? "ruled" : finding.status}
          tone=${finding.ruled ? "good" : undefined}
        />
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
        <${Voices} title="Backed by" voices=${voices(false)} byId=${byId} seen=${seen} />
        <${Voices} title="Ruled out by" voices=${voices(true)} byId=${byId} seen=${seen} />
        ${!finding.observations_for && html`<p class="muted">No agent backs this value.</p>`}
        ${unlisted > 0 && html`<p class="muted">And ${count(unlisted, "more observation")}.</p>`}
      </div>
      <div class="finding-foot">
        ${
          onRule &&
          !finding.ruled &&
          html`<${WriteButton} icon="gavel" onClick=${onRule}>Rule for this<//>`
        }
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

function Voices({ title, voices, byId, seen }) {
  if (!voices.length) return null;
  return html`
    <div class="voices">
      <p class="eyebrow">${title}</p>
      <${Collapsible} items=${voices}>
        ${(voice) => html`
          <${Voice} key=${voice.observations[0]} voice=${voice} byId=${byId} seen=${seen} />
        `}
      <//>
    </div>
  `;
}

function Voice({ voice, byId, seen }) {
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
            isNew=${each.seq > seen}
          />
        `}
      <//>
      ${origins && html`<p class="muted truncate" title=${origins}>Origin: ${origins}</p>`}
    </div>
  `;
}

function Observation({ observation, echo, isNew }) {
  const { source, confidence, observed_at, note, evidence } = observation;
  return html`<div class=${classes("observation", echo && "echo")}>
    <div class="observation-head">
      ${echo && html`<${Icon} name="corner-down-right" />`}
      <a class="observation-source" href=${href("sources", { q: source })}>${source}</a>
      ${isNew && html`<${Badge} tone="info">new<//>`}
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
