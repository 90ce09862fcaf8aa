// Joining two topics, by making one's subject or attribute an alias of the other's.

import { ActionButton } from "../ui/controls.js";
import { Field, FormDialog } from "../ui/dialog.js";
import { html } from "../ui/html.js";
import { Notice } from "../ui/indicators.js";
import { TopicLink, TopicName, topicKey } from "./names.js";

const MAX_SUGGESTIONS = 3;

const differing = (topic, other) =>
  ["subject", "attribute"].filter((kind) => topic[kind] !== other[kind]);

/** The topic keeps its name. */
async function join(connection, topic, other) {
  const kinds = differing(topic, other);
  if (!kinds.length) throw new Error("That is this topic. Change the subject or the attribute.");
  for (const kind of kinds)
    await connection.write("alias", { [kind]: other[kind], into: topic[kind] });
  return "Joined. To undo it, remove the alias on the page Board.";
}

export function SimilarTopics({ topic }) {
  return topic.similar_topics.slice(0, MAX_SUGGESTIONS).map(
    (other) =>
      html`<${Notice}
        key=${topicKey(other)}
        icon="lightbulb"
        action=${html`<${ActionButton} kind="small" write=${(connection) => join(connection, topic, other)}>Join them<//>`}
      >
        <${TopicLink} topic=${other} /> may be this topic under another name. If joined,
        ${differing(topic, other).map(
          (kind, at) =>
            html`${at ? " and " : " "}the ${kind} <strong>${other[kind]}</strong> means <strong>${topic[kind]}</strong>`,
        )}
        ${" on every topic."}
      <//>`,
  );
}

export function JoinDialog({ topic }) {
  async function submit({ subject, attribute }, connection) {
    const other = await connection.call("topic", { subject, attribute });
    if (!other.version) throw new Error("No topic has that subject and attribute.");
    return join(connection, topic, other);
  }
  return html`<${FormDialog} title="Join another topic to this one" about=${topicKey(topic)} verb="Join" submit=${submit}>
    <${TopicName} topic=${topic} />
    <${Field} label="The other topic's subject">
      <input name="subject" required autocomplete="off" data-first />
    <//>
    <${Field} label="Its attribute">
      <input name="attribute" required autocomplete="off" defaultValue=${topic.attribute} />
    <//>
    <p>
      A name that differs becomes an alias of this topic's, on every topic, in old and new
      ${" observations. The voices add up, which may promote a value."}
    </p>
  <//>`;
}
