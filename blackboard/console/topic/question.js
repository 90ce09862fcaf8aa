// Asking agents for another opinion.

import { useSession } from "../api/queries.js";
import { Field, FormDialog } from "../ui/dialog.js";
import { html, useLayoutEffect, useState } from "../ui/html.js";
import { Notice } from "../ui/indicators.js";
import { TopicName, topicParams } from "./names.js";

export function AskDialog({ topic }) {
  async function submit({ budget }, connection) {
    await connection.write("ask", { ...topicParams(topic), budget: Number(budget), wait: false });
    return "The controller has your question.";
  }
  return html`<${FormDialog} title="Ask for another opinion" verb="Ask" submit=${submit}>
    <${TopicName} topic=${topic} />
    <p>
      The controller wakes the most reliable agent that answers this attribute and has not yet
      ${" done so, then the next, until a value is promoted. They are not told what the others said."}
    </p>
    <${Field} label="Maximum number of agents to ask">
      <input name="budget" type="number" min="1" max="100" defaultValue="3" required data-first />
    <//>
  <//>`;
}

function applyEvent(question, { type, to }) {
  const asked = question?.open ? question.asked : [];
  if (type === "topic.asked") return { open: true, asked: [...asked, to] };
  return type === "ask.closed" ? { open: false, asked } : question;
}

/** Shows which agent is being asked about the topic, and how the question ended. */
export function QuestionStatus({ topic: { subject, attribute, promoted } }) {
  const { connection } = useSession();
  const [question, setQuestion] = useState(null);
  useLayoutEffect(() => {
    function onChange({ detail: events }) {
      const own = events.filter((each) => each.subject === subject && each.attribute === attribute);
      if (own.length) setQuestion((before) => own.reduce(applyEvent, before));
    }
    connection.addEventListener("change", onChange);
    return () => connection.removeEventListener("change", onChange);
  }, [subject, attribute]);
  if (!question || (promoted.length && !question.asked.length)) return null;
  const { open, asked } = question;
  let caption = "Nobody could be asked: no other running agent answers this attribute.";
  if (open) caption = `Asking ${asked.at(-1)}…`;
  else if (asked.length)
    caption = `Asked ${asked.join(", ")}.${promoted.length ? "" : " It is still not settled."}`;
  return html`<${Notice} icon="message-circle-question-mark" role="status">${caption}<//>`;
}
