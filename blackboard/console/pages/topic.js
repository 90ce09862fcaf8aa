// One topic, now or at any past moment.

import { stringify } from "../link/exact.js";
import { useQuery } from "../link/queries.js";
import { Chart, momentsOf } from "../topic/chart.js";
import { Standing, TopicPanel, topicKey } from "../topic/panel.js";
import { nameOf } from "../topic/ruling.js";
import { Button, CopyLink } from "../ui/controls.js";
import { fullTime, number } from "../ui/format.js";
import { html, useEffect, useState } from "../ui/html.js";
import { Loaded, Page } from "../ui/layout.js";
import { Notice } from "../ui/marks.js";
import { href, setParams } from "../ui/route.js";

const SLIDING_MS = 100;

export function Topic({ params }) {
  const at = /^\d{1,14}$/.test(params.at) ? Number(params.at) : null;
  return html`<${History} key=${topicKey(params)} name=${nameOf(params)} at=${at} />`;
}

function History({ name, at }) {
  const query = useQuery("topic", { ...name, at });
  const trends = useQuery("trends", name);
  // The slider moves at once; the address, and the read that follows it, when it rests.
  const [slid, setSlid] = useState(at);
  useEffect(() => setSlid(at), [at]);
  useEffect(() => {
    const timer = setTimeout(() => slid !== at && setParams({ at: slid }), SLIDING_MS);
    return () => clearTimeout(timer);
  }, [slid]);
  const topic = query.data;
  const moments = momentsOf(trends.data ?? []);
  const moment = moments.findLast(({ seq }) => seq <= at);
  const drawn = (trends.data ?? []).map(({ value }) => stringify(value));
  const past = at !== null || query.stale;
  return html`<${Page}
    title=${name.subject ?? "Topic"}
    about=${name.attribute}
    back=${{ to: href("topics"), words: "Topics" }}
    beside=${topic && html`<${Standing} topic=${topic} />`}
    tools=${html`<${CopyLink} />`}
  >
    <${Loaded} query=${trends}>
      ${(data) =>
        moments.length > 0 &&
        html`<section class="card">
          <div class="section-head">
            <h2>Confidence over time</h2>
            <p class="about">One step for each change. Drag the slider to see the topic as it was.</p>
          </div>
          <${Chart} trends=${data} threshold=${topic?.policy.threshold ?? 0.9} at=${slid} onPick=${setSlid} />
        </section>`}
    <//>
    ${
      at !== null &&
      html`<${Notice}
      icon="rotate-ccw-clock"
      action=${html`<${Button} kind="small" onClick=${() => setSlid(null)}>Back to now<//>`}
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
