// One topic, now or at any past moment.

import { stringify } from "../api/json.js";
import { useQuery } from "../api/queries.js";
import { Chart, momentsOf } from "../topic/chart.js";
import { TopicPanel, TopicState, topicKey } from "../topic/panel.js";
import { topicParams } from "../topic/ruling.js";
import { Button, CopyLink } from "../ui/controls.js";
import { fullTime, number } from "../ui/format.js";
import { html, useEffect, useState } from "../ui/html.js";
import { Notice } from "../ui/indicators.js";
import { Loaded, Page } from "../ui/layout.js";
import { href, setParams } from "../ui/route.js";

const DEBOUNCE_MS = 100;

export function Topic({ params }) {
  const at = /^\d{1,14}$/.test(params.at) ? Number(params.at) : null;
  return html`<${History} key=${topicKey(params)} name=${topicParams(params)} at=${at} />`;
}

function History({ name, at }) {
  const query = useQuery("topic", { ...name, at });
  const trends = useQuery("trends", name);
  // The slider moves at once. The URL, and so the query, follow when it stops.
  const [slider, setSlider] = useState(at);
  useEffect(() => setSlider(at), [at]);
  useEffect(() => {
    const timer = setTimeout(() => slider !== at && setParams({ at: slider }), DEBOUNCE_MS);
    return () => clearTimeout(timer);
  }, [slider]);
  const topic = query.data;
  const moments = momentsOf(trends.data ?? []);
  const moment = moments.findLast(({ seq }) => seq <= at);
  const drawn = (trends.data ?? []).map(({ value }) => stringify(value));
  const past = at !== null || query.stale;
  return html`<${Page}
    title=${name.subject ?? "Topic"}
    description=${name.attribute}
    back=${{ to: href("topics"), caption: "Topics" }}
    badge=${topic && html`<${TopicState} topic=${topic} />`}
    tools=${html`<${CopyLink} />`}
  >
    <${Loaded} query=${trends}>
      ${(data) =>
        moments.length > 0 &&
        html`<section class="card">
          <div class="section-head">
            <h2>Confidence over time</h2>
            <p class="muted">One step for each change. Drag the slider to see the topic as it was.</p>
          </div>
          <${Chart} trends=${data} threshold=${topic?.policy.threshold ?? 0.9} at=${slider} onPick=${setSlider} />
        </section>`}
    <//>
    ${
      at !== null &&
      html`<${Notice}
      icon="rotate-ccw-clock"
      action=${html`<${Button} kind="small" onClick=${() => setSlider(null)}>Back to now<//>`}
    >
      <strong>As it was</strong> at event ${number(at)}${moment && `, ${fullTime(moment.time)}`}.
    <//>`
    }
    <${Loaded} query=${query}>
      ${() =>
        html`<${TopicPanel}
          key=${past}
          topic=${topic}
          past=${past}
          colourOf=${(value) => drawn.indexOf(stringify(value))}
        />`}
    <//>
  <//>`;
}
