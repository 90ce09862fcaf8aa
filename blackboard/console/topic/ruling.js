// Making and withdrawing a ruling.

import { stringify } from "../api/json.js";
import { useQuery } from "../api/queries.js";
import { Button } from "../ui/controls.js";
import { FormDialog, ReasonField, reasonOf } from "../ui/dialog.js";
import { count, percent } from "../ui/format.js";
import { html, useState } from "../ui/html.js";
import { Notice } from "../ui/indicators.js";
import { ShortValue, Value, shortText } from "../ui/value.js";

const MAX_LISTED = 3;

export const topicParams = ({ subject, attribute }) => ({ subject, attribute });

export function TopicName({ topic }) {
  return html`<p class="muted"><strong>${topic.subject}</strong> · ${topic.attribute}</p>`;
}

/** Lists what was written to the topic after the version `seen`. */
export function Changes({ topic, seen, onSeen, role }) {
  const added = topic.findings.flatMap((each) => each.observations).filter(({ seq }) => seq > seen);
  const lines = added.map(
    ({ source, refutes, value }) =>
      `${source} ${refutes ? "ruled out" : "observed"} ${shortText(value)}`,
  );
  if (topic.ruling?.seq > seen) {
    lines.unshift(`${topic.ruling.by} ruled ${shortText(topic.ruling.value)}`);
  }
  const dismiss = html`
    <${Button} kind="small" onClick=${() => onSeen(topic.version)}>I have read it<//>
  `;
  return html`
    <${Notice} tone="warn" role=${role} action=${dismiss}>
      <strong>This topic changed while you were reading.</strong>
      ${lines.slice(0, MAX_LISTED).map((line) => html`<p>${line}</p>`)}
      ${
        lines.length > MAX_LISTED &&
        html`<p>and ${count(lines.length - MAX_LISTED, "more change")}</p>`
      }
      ${!lines.length && html`<p>${topic.why}</p>`}
    <//>
  `;
}

export function Option({ finding, against, ...input }) {
  return html`
    <label class="option">
      <input ...${input} />
      <${Value} value=${finding.value} against=${against} />
      <span class="muted end">
        ${percent(finding.confidence)} · ${count(finding.voices, "voice")}
      </span>
    </label>
  `;
}

/** The findings in the order first shown. Later ones are added at the end, so that none moves. */
function inFirstOrder(first, latest) {
  const byValue = (topic) => topic.findings.map((each) => [stringify(each.value), each]);
  const now = new Map(byValue(latest));
  return [...new Map([...byValue(first), ...now])].filter(([key]) => now.has(key));
}

export function RulingDialog({ topic: first, chosen, seen: seenFirst, onSeen }) {
  const topic = useQuery("topic", topicParams(first)).data ?? first;
  const [seen, setSeen] = useState(seenFirst);
  const [picked, setPicked] = useState(chosen ? stringify(chosen.value) : null);
  const options = inFirstOrder(first, topic);
  const finding = options.find(([key]) => key === picked)?.[1];
  const changed = topic.version > seen;
  function acknowledge(version) {
    setSeen(version);
    onSeen(version);
  }
  async function submit({ reason }, connection) {
    const params = {
      ...topicParams(topic),
      value: finding.value,
      reason,
      if_version: topic.version,
    };
    try {
      acknowledge((await connection.write("make_ruling", params)).seq);
    } catch (error) {
      if (error.code !== "version_mismatch") throw error;
      throw new Error("Nothing was ruled, because the topic changed just as you sent it.");
    }
    return `Ruled for ${shortText(finding.value)}.`;
  }
  return html`
    <${FormDialog}
      title="Make a ruling"
      verb="Rule"
      ready=${Boolean(finding) && !changed}
      submit=${submit}
    >
      <${TopicName} topic=${topic} />
      <fieldset class="options">
        <legend>The value to promote</legend>
        ${options.map(
          ([key, each]) => html`
            <${Option}
              key=${key}
              type="radio"
              name="value"
              finding=${each}
              against=${topic.findings.find((other) => other !== each)?.value}
              checked=${key === picked}
              data-first=${chosen ? undefined : ""}
              onChange=${() => setPicked(key)}
            />
          `,
        )}
      </fieldset>
      <${ReasonField}
        required
        hint="It is kept with your name. The value is promoted at once, and agents that wait for it wake."
      />
      ${
        changed &&
        html`<${Changes} topic=${topic} seen=${seen} onSeen=${acknowledge} role="alert" />`
      }
    <//>
  `;
}

export function WithdrawDialog({ topic, onOwnWrite }) {
  async function submit(fields, connection) {
    const params = { ...topicParams(topic), reason: reasonOf(fields), if_ruling: topic.ruling.seq };
    await connection.write("withdraw_ruling", params);
    onOwnWrite(await connection.call("topic", topicParams(topic)));
    return "Ruling withdrawn.";
  }
  return html`<${FormDialog} title="Withdraw the ruling" verb="Withdraw" kind="danger" submit=${submit}>
    <${TopicName} topic=${topic} />
    <p>
      ${topic.ruling.by} ruled <strong><${ShortValue} value=${topic.ruling.value} /></strong>.
      ${" The topic goes back to its evidence. What agents did on the ruling is not undone."}
    </p>
    <${ReasonField} />
  <//>`;
}
