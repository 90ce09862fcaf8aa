// One source: its record over time, its suspected copies and its wrong answers.

import { useAll, usePaged, useSlowQuery } from "../api/queries.js";
import { Copies, LabelScore, Periods, SourceBadges } from "../quality/source-record.js";
import { CopyLink, WriteButton } from "../ui/controls.js";
import { FormDialog, openDialog } from "../ui/dialog.js";
import { clock, count, percent } from "../ui/format.js";
import { html } from "../ui/html.js";
import { Badge, Notice } from "../ui/indicators.js";
import { Empty, FieldList, Loaded, Page, Section, Table } from "../ui/layout.js";
import { lastHref, topicHref } from "../ui/route.js";
import { ShortValue } from "../ui/value.js";

const REFRESH_MS = 10000;

const CHANGES = {
  Mute: [
    "mute_source",
    "Its observations, old and new, are kept and count for nothing. Its topics are weighed again, which may demote and promote findings.",
    "is muted",
  ],
  Unmute: [
    "unmute_source",
    "Its observations count again, and its topics are weighed again.",
    "counts again",
  ],
  Reset: [
    "reset_source",
    "It starts a new record of reliability, with the old one as a weak prior. Do this after you have fixed it. Its earlier observations keep their weight.",
    "has a new record",
  ],
};

const RESTARTS = {
  drift: "It has drifted: its answers changed in quality, so a new record began",
  reset: "An operator reset its record",
  version: "A new version began a new record",
};

function ChangeDialog({ source, verb }) {
  const [method, effect, done] = CHANGES[verb];
  async function submit(_, connection) {
    await connection.write(method, { source });
    return `${source} ${done}.`;
  }
  return html`<${FormDialog} title="${verb} ${source}" verb=${verb} submit=${submit}><p>${effect}</p><//>`;
}

export function Source({ params: { name = "" } }) {
  const query = useAll("sources");
  const source = query.data?.find((each) => each.name === name);
  const button = (verb, icon) => html`
    <${WriteButton} icon=${icon} onClick=${() => openDialog(ChangeDialog, { source: name, verb })}>${verb}<//>
  `;
  const unknown = html`<${Empty} icon="radio-tower" title="No source has this name">
    A source appears once it observes something in an open namespace.
  <//>`;
  return html`<${Page}
    title=${name || "Source"}
    back=${{ to: lastHref("sources"), caption: "Sources" }}
    badge=${source && html`<${SourceBadges} source=${source} />`}
    tools=${source && html`${source.muted ? button("Unmute", "play") : button("Mute", "ban")}${button("Reset", "undo-2")}<${CopyLink} />`}
  >
    <${Loaded} query=${query}>${() => (source ? html`<${Record} key=${name} source=${source} />` : unknown)}<//>
  <//>`;
}

function Record({ source }) {
  const { name, reliability, checked, earlier, copies } = source;
  const history = useSlowQuery("source_history", { source: name }, [
    earlier === null,
    checked < 0.5,
  ]);
  const scores = useSlowQuery("label_scores").data;
  const wrong = usePaged("answers_of", { source: name, wrong: true }, 10, { minDelay: REFRESH_MS });
  const { restarted, restarted_by } = history.data ?? {};
  return html`
    <div class="card">
      <${FieldList}
        fields=${[
          ["Estimated reliability", percent(reliability)],
          ["Estimated from", count(Math.round(checked), "answer")],
          [
            "By labels and rulings",
            scores && html`<${LabelScore} score=${scores.find((each) => each.source === name)} />`,
          ],
          ["Suspected of copying", Copies(source, Infinity)],
        ]}
      />
    </div>
    ${
      copies.length > 0 &&
      html`<${Notice} tone="warn" icon="copy">
        It shares mistakes with ${count(copies.length, "other source")} too often for chance, so they count as one voice.
      <//>`
    }
    ${
      earlier !== null &&
      restarted &&
      html`<${Notice} tone=${restarted_by === "drift" ? "warn" : "plain"} icon="rotate-ccw-clock">
        ${RESTARTS[restarted_by]} at ${clock(restarted)}. Before that, its estimate was ${percent(earlier)}.
      <//>`
    }
    <section class="card">
      <div class="section-head">
        <h2>Record over time</h2>
        <p class="muted">The share of a sample that agrees with the label, or else with the board's best value.</p>
      </div>
      <${Loaded} query=${history}>
        ${(data) =>
          data.periods.length
            ? html`<${Periods} history=${data} />`
            : html`<${Empty} icon="chart-line" title="Nothing to compare yet">
                Its record starts when other sources answer the same topics, or those get labels.
              <//>`}
      <//>
    </section>
    <${Section} title="Wrong answers" description="Without a label, the board may be the one that is wrong.">
      <${Table}
        label="Wrong answers"
        query=${wrong}
        keyOf=${({ observation }) => observation}
        columns=${ANSWER_COLUMNS}
        empty=${html`<${Empty} icon="circle-check" title="None known">
          No current answer of it differs from a label or from the board's best value.
        <//>`}
      />
    <//>
  `;
}

const rightOf = ({ label, board_value }) => label ?? board_value;

const ANSWER_COLUMNS = [
  {
    title: "Topic",
    cell: (answer) =>
      html`<a class="row-link" href=${topicHref(answer)}>${answer.subject}</a><p class="muted">${answer.attribute}</p>`,
  },
  {
    title: "It said",
    label: "It said",
    cell: (answer) => html`<${ShortValue} value=${answer.value} among=${[rightOf(answer)]} />`,
  },
  {
    title: "Instead of",
    label: "instead of",
    cell: (answer) => html`<${ShortValue} value=${rightOf(answer)} among=${[answer.value]} />`,
  },
  {
    title: "According to",
    cell: ({ label, promoted }) =>
      label === null
        ? html`<${Badge}>${promoted ? "the promoted value" : "the board's estimate"}<//>`
        : html`<${Badge} tone="info">a label or ruling<//>`,
  },
];
