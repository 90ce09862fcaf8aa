// How often an attribute's promotions are right, and what another policy would change.

import { readAll, useLive, useQuery, useSlowQuery } from "../api/queries.js";
import { Curve, describeInterval } from "../quality/curve.js";
import { PolicyForm } from "../quality/policy-form.js";
import { PolicyLine } from "../topic/summary.js";
import { WriteButton } from "../ui/controls.js";
import { Field, FormDialog, openDialog } from "../ui/dialog.js";
import { count, exactPercent, number } from "../ui/format.js";
import { html } from "../ui/html.js";
import { Icon, Notice, State } from "../ui/indicators.js";
import { Empty, FieldList, Loaded, Page } from "../ui/layout.js";
import { go, href, setParams } from "../ui/route.js";

const REFRESH_MS = 1000;
const USUAL_DRAW = 50;

export function Quality({ params }) {
  const query = useLive(
    (connection, signal) => readAll(connection, "attributes", {}, signal),
    [],
    REFRESH_MS,
  );
  const attributes = query.data?.toSorted(
    (a, b) => b.topics - a.topics || a.name.localeCompare(b.name),
  );
  const name = params.attribute ?? attributes?.[0]?.name;
  const chosen = attributes?.find((each) => each.name === name);
  const picker = html`<${Field} label="Attribute">
    <select value=${name} onChange=${({ target }) => setParams({ attribute: target.value })}>
      ${attributes?.map((each) => html`<option key=${each.name} value=${each.name}>${each.name} (${count(each.topics, "topic")})</option>`)}
    </select>
  <//>`;
  const none = html`<div class="card flush">
    <${Empty} icon="chart-line" title=${attributes?.length ? "No topic has this attribute" : "Nothing to measure yet"} command="blackboard import answers.csv">
      Once sources have answered some topics, label a random few here to see how often the board is
      ${" right. To start from a table of answers, run:"}
    <//>
  </div>`;
  return html`<${Page}
    title="Quality"
    description="How often promotions are right, measured on topics that are drawn at random."
    tools=${attributes?.length > 0 && picker}
  >
    <${Loaded} query=${query}>
      ${() => (chosen ? html`<${AttributeQuality} key=${name} attribute=${chosen} />` : none)}
    <//>
  <//>`;
}

function DrawDialog({ attribute, needed }) {
  async function submit(fields, connection) {
    const drawn = await connection.write("audit", { attribute, count: Number(fields.count) });
    if (!drawn.length) throw new Error("No topic is left to draw.");
    go(href("labelling", { attribute }));
    return `Drew ${count(drawn.length, "topic")}.`;
  }
  return html`<${FormDialog} title="Draw audits of ${attribute}" verb="Draw" submit=${submit}>
    <p>Label every topic that is drawn. To skip the hard ones flatters the board.</p>
    <${Field} label="Number of topics">
      <input name="count" type="number" min="1" max="1000" required defaultValue=${Math.min(1000, needed || USUAL_DRAW)} data-first />
    <//>
  <//>`;
}

function Precision({ quality }) {
  const { attribute, target, certified, threshold, precision, interval, audits, unlabelled } =
    quality;
  const needed = Math.max(0, quality.audits_needed - unlabelled);
  const why = audits
    ? "No audit is of a topic that would be promoted."
    : "No audit has a label yet.";
  return html`<section class="card stack">
    <div class="section-head">
      <h2>Precision</h2>
      ${target && html`<${State} state=${certified ? "certified" : "not certified"} tone=${certified ? "good" : "warn"} />`}
    </div>
    ${
      precision === null
        ? html`<p>Not known. ${why}</p>`
        : html`<p>
            <span class="confidence">${exactPercent(precision)}</span>
            <span class="muted block">${describeInterval(interval)}, with 90% confidence</span>
          </p>`
    }
    <${FieldList}
      fields=${[
        ["Target", target && exactPercent(target)],
        ["Threshold", threshold === null ? "none yet" : exactPercent(threshold)],
        ["Audits", number(audits)],
        ["To label", number(unlabelled)],
      ]}
    />
    ${
      target &&
      !certified &&
      html`<${Notice} tone="warn">
        Nothing is promoted until audits show the target. The next test takes ${count(quality.audits_needed, "more audit")}.
      <//>`
    }
    <div class="row">
      ${
        unlabelled > 0 &&
        html`<a class="button primary" data-key="l" href=${href("labelling", { attribute })}>
          <${Icon} name="keyboard" />Label ${count(unlabelled, "topic")}
        </a>`
      }
      <${WriteButton} kind=${!unlabelled && "primary"} onClick=${() => openDialog(DrawDialog, { attribute, needed })}>
        Draw audits
      <//>
    </div>
  </section>`;
}

function AttributeQuality({ attribute }) {
  const of = { attribute: attribute.name };
  const quality = useQuery("quality", of);
  const curve = useSlowQuery("precision_curve", of, [
    quality.data?.audits ?? 0,
    attribute.policies_revision,
  ]);
  const none = html`<${Empty} icon="chart-line" title="No curve yet">
    It takes at least 5 labelled audits. With 100 or more, it shows what each threshold is worth.
  <//>`;
  return html`
    <div class="columns quality">
      <${Loaded} query=${quality}>${(data) => html`<${Precision} quality=${data} />`}<//>
      <section class="card">
        <div class="section-head"><h2>Precision against the share promoted</h2></div>
        <${Loaded} query=${curve}>
          ${(points) => (points.length ? html`<${Curve} points=${points} target=${quality.data?.target} />` : none)}
        <//>
      </section>
    </div>
    <section class="card stack">
      <div class="stack compact">
        <h2>Policy</h2>
        <${PolicyLine} policy=${attribute.policy} />
      </div>
      <${PolicyForm} attribute=${attribute} />
    </section>
  `;
}
