// The dialog that merges wordings.

import { stringify } from "../api/json.js";
import { Field } from "../ui/dialog.js";
import { html, useState } from "../ui/html.js";
import { shortText } from "../ui/value.js";
import { Option, TopicDialog, decide, useCurrent } from "./dialog.js";
import { valuesOf } from "./names.js";

export function MergeDialog({ topic: first, seen, suggested = [] }) {
  const topic = useCurrent(first);
  const [keys, setKeys] = useState(suggested.map(stringify));
  const picked = valuesOf(topic).filter((value) => keys.includes(stringify(value)));
  const text = (value) => shortText(value, 60, picked);
  const toggle = (key) =>
    setKeys(keys.includes(key) ? keys.filter((each) => each !== key) : [...keys, key]);
  async function submit(fields, connection) {
    const into = picked.find((value) => stringify(value) === fields.into);
    const params = { values: picked, into, if_version: topic.version };
    await decide(connection, { topic, seen }, "merge", params);
    return `Merged into ${text(into)}.`;
  }
  return html`
    <${TopicDialog}
      title="Merge wordings"
      verb="Merge"
      topic=${topic}
      seen=${seen}
      ready=${picked.length > 1}
      submit=${submit}
    >
      <fieldset class="options">
        <legend>Two or more values that mean the same</legend>
        ${topic.findings.map((finding) => {
          const key = stringify(finding.value);
          return html`
            <${Option}
              key=${key}
              type="checkbox"
              topic=${topic}
              finding=${finding}
              checked=${keys.includes(key)}
              data-first
              onChange=${() => toggle(key)}
            />
          `;
        })}
      </fieldset>
      <${Field} label="The wording to show" hint="Their voices add up, which may promote the value.">
        <select name="into" disabled=${!picked.length}>
          ${!picked.length && html`<option>Tick the values first</option>`}
          ${picked.map(
            (value) =>
              html`<option key=${stringify(value)} value=${stringify(value)}>${text(value)}</option>`,
          )}
        </select>
      <//>
    <//>
  `;
}
