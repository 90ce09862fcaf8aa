// What the user has seen of a topic, and what has changed since.

import { stringify } from "../api/json.js";
import { Button } from "../ui/controls.js";
import { count } from "../ui/format.js";
import { html, useMemo } from "../ui/html.js";
import { Notice } from "../ui/indicators.js";
import { createStore } from "../ui/store.js";
import { shortText } from "../ui/value.js";
import { valuesOf } from "./names.js";

const MAX_LISTED = 4;

/** The same for an observation and its repeats. */
export const contentKey = ({ source, value, refutes, kind, confidence, note, evidence }) =>
  stringify([source, value, refutes, kind, confidence, note, evidence]);

const voteKey = ({ source, value, refutes }) => stringify([source, value, refutes]);

function snapshotOf(topic) {
  const observations = [
    ...topic.findings.flatMap((each) => each.observations),
    ...topic.abstentions,
  ];
  const isWhole = (each) =>
    each.observations.length === each.observations_for + each.observations_against;
  return {
    topic,
    version: topic.version,
    observations: new Map(observations.map((each) => [contentKey(each), each])),
    isWhole: topic.findings.every(isWhole),
  };
}

/** The snapshot of a topic that the user has acknowledged. A page shares it with its dialogs. */
class Seen {
  #store = createStore(null);

  /** Returns the snapshot. The first `topic` counts as seen, as does a fuller read of that version. */
  use(topic) {
    const seen = this.#store.use();
    if (!topic || (seen && (seen.version !== topic.version || seen.topic === topic))) return seen;
    this.#store.replace(snapshotOf(topic));
    return this.#store.get();
  }

  acknowledge(topic) {
    this.#store.set(snapshotOf(topic));
  }

  /** The user's own decision counts as seen, but not what agents wrote around it. */
  afterOwnWrite(topic) {
    const seen = this.#store.get();
    const hasNews = observationChanges(seen, snapshotOf(topic), String).length > 0;
    this.#store.set(hasNews ? { ...seen, topic } : snapshotOf(topic));
  }
}

export const useSeen = () => useMemo(() => new Seen(), []);

const lacking = (items, others, keyOf) => {
  const keys = new Set(others.map(keyOf));
  return items.filter((each) => !keys.has(keyOf(each)));
};

function observationChanges(before, now, text) {
  const [old, current] = [before, now].map(({ observations }) => [...observations.values()]);
  const added = lacking(current, old, contentKey);
  const ended = now.isWhole ? lacking(old, current, voteKey) : [];
  const had = new Set(old.map(voteKey));
  function describe(each) {
    if (each.kind === "abstention") return `${each.source} abstained`;
    if (had.has(voteKey(each))) return `${each.source} revised its report of ${text(each.value)}`;
    return `${each.source} ${each.refutes ? "ruled out" : "observed"} ${text(each.value)}`;
  }
  return [
    ...added.map(describe),
    ...ended
      .filter(({ kind }) => kind !== "abstention")
      .map(
        ({ source, refutes, value }) =>
          `${source} no longer ${refutes ? "rules out" : "backs"} ${text(value)}`,
      ),
  ];
}

function decisionChanges(before, now, text) {
  const seq = (each) => each.seq;
  const merged = (each) => stringify(each.values);
  const labels = ({ label }) => (label ? [label] : []);
  const promoted = (each) => each.id;
  return [
    ...lacking(now.rulings, before.rulings, seq).map(
      ({ by, rules_out, value }) => `${by} ruled ${rules_out ? "out" : "for"} ${text(value)}`,
    ),
    ...lacking(before.rulings, now.rulings, seq).map(
      ({ by, value }) => `The ruling by ${by} on ${text(value)} has ended`,
    ),
    ...lacking(now.merges, before.merges, merged).map(
      ({ by, into }) => `${by} merged wordings into ${text(into)}`,
    ),
    ...lacking(before.merges, now.merges, merged).map(
      ({ into }) => `The wordings of ${text(into)} were parted`,
    ),
    ...lacking(labels(now), labels(before), seq).map(
      ({ by, value }) => `${by} labelled it ${text(value)}`,
    ),
    ...lacking(now.promoted, before.promoted, promoted).map(
      ({ value }) => `${text(value)} was promoted`,
    ),
    ...lacking(before.promoted, now.promoted, promoted).map(
      ({ value }) => `${text(value)} was demoted`,
    ),
  ];
}

/** Lists how `topic` differs from the `snapshot`, until the user has read that. */
export function Changes({ topic, snapshot, seen, role }) {
  if (!(topic.version > snapshot.version)) return null;
  const text = (value) => shortText(value, 80, [...valuesOf(topic), ...valuesOf(snapshot.topic)]);
  const lines = [
    ...observationChanges(snapshot, snapshotOf(topic), text),
    ...decisionChanges(snapshot.topic, topic, text),
  ];
  const dismiss = html`
    <${Button} kind="small" onClick=${() => seen.acknowledge(topic)}>I have read it<//>
  `;
  const more = lines.length - MAX_LISTED;
  return html`
    <${Notice} tone="warn" role=${role} action=${dismiss}>
      <strong>This topic changed while you were reading.</strong>
      ${lines.slice(0, MAX_LISTED).map((line) => html`<p>${line}</p>`)}
      ${
        more > 0 &&
        html`<details>
          <summary>${count(more, "more change")}</summary>
          ${lines.slice(MAX_LISTED).map((line) => html`<p>${line}</p>`)}
        </details>`
      }
      ${!lines.length && html`<p>It now reads: ${topic.why}</p>`}
    <//>
  `;
}
