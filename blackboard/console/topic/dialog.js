// What all decisions on a topic share: they hold only for what the user has seen.

import { useQuery } from "../api/queries.js";
import { FormDialog } from "../ui/dialog.js";
import { count, percent } from "../ui/format.js";
import { html } from "../ui/html.js";
import { Value } from "../ui/value.js";
import { Changes } from "./changes.js";
import { TopicName, topicKey, topicParams } from "./names.js";

/** The topic as it is now, in a dialog that was opened on `first`. */
export const useCurrent = (first) => useQuery("topic", topicParams(first)).data ?? first;

/** Sends a decision whose `params` include a guard, and marks its effect as seen. */
export async function decide(connection, { topic, seen }, method, params) {
  try {
    await connection.write(method, { ...topicParams(topic), ...params });
  } catch (error) {
    if (error.code !== "version_mismatch") throw error;
    throw new Error("Nothing was done, because the topic changed just as you sent it.");
  }
  await connection.call("topic", topicParams(topic)).then(
    (after) => seen.afterOwnWrite(after),
    () => {},
  );
}

/** A form that cannot be sent while the topic has changes that the user has not acknowledged. */
export function TopicDialog({ topic, seen, ready = true, children, ...form }) {
  const snapshot = seen.use();
  return html`
    <${FormDialog}
      ...${form}
      about=${topicKey(topic)}
      ready=${ready && topic.version <= snapshot.version}
      alerts=${html`<${Changes} topic=${topic} snapshot=${snapshot} seen=${seen} role="alert" />`}
    >
      <${TopicName} topic=${topic} />
      ${children}
    <//>
  `;
}

export function Option({ topic, finding, ...input }) {
  return html`
    <label class="option">
      <input ...${input} />
      <${Value} value=${finding.value} against=${topic.findings.find((other) => other !== finding)?.value} />
      <span class="muted end">
        ${percent(finding.confidence)} · ${count(finding.voices, "voice")}
      </span>
    </label>
  `;
}
