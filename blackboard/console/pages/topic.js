// One topic, now or at any past moment.

import { useInboxCounts } from "../api/inbox-counts.js";
import { stringify } from "../api/json.js";
import { useLive, useQuery } from "../api/queries.js";
import { useSeen } from "../topic/changes.js";
import { Chart, momentsOf } from "../topic/chart.js";
import { topicKey, topicParams } from "../topic/names.js";
import { TopicPanel, TopicUpdates } from "../topic/panel.js";
import { TopicState } from "../topic/summary.js";
import { Button, CopyLink } from "../ui/controls.js";
import { fullTime, number } from "../ui/format.js";
import { html, useEffect, useState } from "../ui/html.js";
import { Notice } from "../ui/indicators.js";
import { Loaded, Page } from "../ui/layout.js";
import { lastHref, setParams } from "../ui/route.js";

const DEBOUNCE_MS = 100;

/** A seq, a time in ISO 8601, null for now, or NaN. A time without a zone is the browser's. */
function parseAt(text) {
  if (!text) return null;
  if (/^\d{1,14}$/.test(text)) return Number(text);
  // In an address, the plus of a time zone reads as a space.
  const time = /^\d{4}-\d\d-\d\d/.test(text)
    ? Date.parse(text.replace(/(:[\d.]+) (\d\d:?\d\d)$/, "$1+$2"))
    : NaN;
  return Number.isNaN(time) ? NaN : new Date(time).toISOString();
}

export function Topic({ params }) {
  const head = useInboxCounts().summary?.seq;
  const at = parseAt(params.at);
  let problem = null;
  if (Number.isNaN(at))
    problem = "is neither an event's number nor a time such as 2026-03-31T14:05";
  else if (typeof at === "string" && new Date(at) > new Date()) problem = "is in the future";
  else if (typeof at === "number" && at > head)
    problem = `is after the last event, ${number(head)}`;
  return html`
    <${History} key=${topicKey(params)} name=${topicParams(params)} at=${problem ? null : at}>
      ${problem && html`<${Notice} tone="warn">at=${params.at} ${problem}. This is the topic as it is now.<//>`}
    <//>
  `;
}

function History({ name, at, children }) {
  const now = useQuery("topic", name);
  const then = useLive(
    async (connection) => at !== null && connection.call("topic", { ...name, at }),
    [at],
  );
  const trends = useQuery("trends", name);
  const seen = useSeen();
  const moments = momentsOf(trends.data ?? []);
  const isTime = typeof at === "string";
  const moment = moments.findLast(({ seq, time }) =>
    isTime ? new Date(time) <= new Date(at) : seq <= at,
  );
  // The slider moves at once. The URL, and so the query, follow when it stops.
  const [moved, setMoved] = useState(null);
  useEffect(() => {
    if (!moved) return;
    const timer = setTimeout(() => (setParams(moved), setMoved(null)), DEBOUNCE_MS);
    return () => clearTimeout(timer);
  }, [moved]);
  const slider = moved ? moved.at : isTime ? (moment?.seq ?? 0) : at;
  const query = at === null ? now : { ...then, data: then.data || undefined };
  const topic = query.data;
  const drawn = (trends.data ?? []).map(({ value }) => stringify(value));
  return html`<${Page}
    title=${name.subject ?? "Topic"}
    description=${name.attribute}
    back=${{ to: lastHref("topics"), caption: "Topics" }}
    badge=${topic && html`<${TopicState} topic=${topic} />`}
    tools=${html`<${CopyLink} />`}
  >
    ${children}
    <${Loaded} query=${trends}>
      ${(data) =>
        moments.length > 0 &&
        html`<section class="card">
          <div class="section-head">
            <h2>Confidence over time</h2>
            <p class="muted">One step for each change. Drag the slider to see the topic as it was.</p>
          </div>
          <${Chart}
            trends=${data}
            threshold=${topic?.policy.threshold ?? 0.9}
            at=${slider}
            onPick=${(seq) => setMoved({ at: seq })}
          />
        </section>`}
    <//>
    ${
      at !== null &&
      html`<${Notice}
        icon="rotate-ccw-clock"
        action=${html`<${Button} kind="small" onClick=${() => setParams({ at: null })}>Back to now<//>`}
      >
        <strong>As it was</strong>
        ${isTime ? ` on ${fullTime(at)}.` : ` at event ${number(at)}${moment ? `, ${fullTime(moment.time)}` : ""}.`}
      <//>`
    }
    <${Loaded} query=${query}>
      ${() =>
        html`<${TopicPanel}
          key=${at === null}
          topic=${topic}
          seen=${at === null ? seen : undefined}
          colourOf=${(value) => drawn.indexOf(stringify(value))}
        />`}
    <//>
    ${now.data && html`<${TopicUpdates} topic=${now.data} seen=${seen} />`}
  <//>`;
}
