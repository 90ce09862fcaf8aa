// Dialogs to merge and unmerge wordings.

import { stringify } from "../api/json.js";
import { Field, FormDialog } from "../ui/dialog.js";
import { html, useState } from "../ui/html.js";
import { shortText } from "../ui/value.js";
import { Option, TopicName, topicParams } from "./ruling.js";

export function MergeDialog({ topic, suggested = [], onOwnWrite }) {
  const [keys, setKeys] = useState(suggested.map(stringify));
  const isPicked = (finding) => keys.includes(stringify(finding.value));
  const picked = topic.findings.filter(isPicked);
  function toggle({ value }) {
    const key = stringify(value);
    setKeys(keys.includes(key) ? keys.filter((each) => each !== key) : [...keys, key]);
  }
  async function submit({ into }, connection) {
    const values = picked.map((finding) => finding.value);
    const shown = topic.findings[into].value;
    onOwnWrite(await connection.write("merge", { ...topicParams(topic), values, into: shown }));
    return `Merged into ${shortText(shown)}.`;
  }
  return html`
    <${FormDialog} title="Merge wordings" verb="Merge" ready=${picked.length > 1} submit=${submit}>
      <${TopicName} topic=${topic} />
      <fieldset class="options">
        <legend>Two or more values that mean the same</legend>
        ${topic.findings.map(
          (finding) => html`
            <${Option}
              type="checkbox"
              finding=${finding}
              against=${topic.findings.find((other) => other !== finding)?.value}
              checked=${isPicked(finding)}
              data-first
              onChange=${() => toggle(finding)}
            />
          `,
        )}
      </fieldset>
      <${Field}
        label="The wording to show"
        hint="Their voices add up, which may promote the value."
      >
        <select name="into" disabled=${!picked.length}>
          ${!picked.length && html`<option>Tick the values first</option>`}
          ${topic.findings.map(
            (finding, index) =>
              isPicked(finding) &&
              html`<option key=${index} value=${index}>${shortText(finding.value)}</option>`,
          )}
        </select>
      <//>
    <//>
  `;
}

export function UnmergeDialog({ topic, merge, onOwnWrite }) {
  async function submit(_, connection) {
    onOwnWrite(await connection.write("unmerge", { ...topicParams(topic), values: merge.values }));
    return "The wordings are separate again.";
  }
  return html`<${FormDialog} title="Unmerge wordings" verb="Unmerge" submit=${submit}>
    <${TopicName} topic=${topic} />
    <p>Each wording counts by itself again. A promotion that depended on the merge is undone.</p>
  <//>`;
}
