// A topic's name: as parameters, as a key and on screen.

import { html } from "../ui/html.js";
import { topicHref } from "../ui/route.js";

export const topicParams = ({ subject, attribute }) => ({ subject, attribute });

export const topicKey = ({ subject, attribute }) => JSON.stringify([subject, attribute]);

export const valuesOf = (topic) => topic.findings.map(({ value }) => value);

export function TopicName({ topic }) {
  return html`<p class="muted"><strong>${topic.subject}</strong> · ${topic.attribute}</p>`;
}

export function TopicLink({ topic }) {
  return html`<a href=${topicHref(topic)}>${topic.subject} · ${topic.attribute}</a>`;
}
