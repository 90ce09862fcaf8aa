// Asking agents for another opinion.

import { useSession } from "../link/queries.js";
import { Field, FormDialog } from "../ui/dialog.js";
import { html, useLayoutEffect, useState } from "../ui/html.js";
import { Notice } from "../ui/marks.js";
import { TopicName, nameOf } from "./ruling.js";

export function AskDialog({ topic }) {
  async function submit({ budget }, connection) {
    await connection.write("ask", { ...nameOf(topic), budget: Number(budget), wait: false });
    return "The controller has your question.";
  }
  return html`<${FormDialog} title="Ask for another opinion" verb="Ask" submit=${submit}>
    <${TopicName} topic=${topic} />
    <p>
      The controller wakes the most reliable agent that answers this attribute and has not spoken,
      ${" then the next, until a value is promoted. They are not told what the others said."}
    </p>
    <${Field} label="The most agents to ask">
      <input name="budget" type="number" min="1" max="100" defaultValue="3" required data-first />
    <//>
  <//>`;
}

function followed(inquiry, { type, to }) {
  const asked = inquiry?.open ? inquiry.asked : [];
  if (type === "topic.asked") return { open: true, asked: [...asked, to] };
  return type === "ask.closed" ? { open: false, asked } : inquiry;
}

/** Tells who is being asked about the topic while it is in view, and how that ended. */
export function Inquiry({ topic: { subject, attribute, promoted } }) {
  const { connection } = useSession();
  const [inquiry, setInquiry] = useState(null);
  useLayoutEffect(() => {
    function hear({ detail: events }) {
      const own = events.filter((each) => each.subject === subject && each.attribute === attribute);
      if (own.length) setInquiry((before) => own.reduce(followed, before));
    }
    connection.addEventListener("change", hear);
    return () => connection.removeEventListener("change", hear);
  }, [subject, attribute]);
  if (!inquiry || (promoted.length && !inquiry.asked.length)) return null;
  const { open, asked } = inquiry;
  let words =
    "Nobody could be asked: no running agent answers this attribute and has yet to speak.";
  if (open) words = `Asking ${asked.at(-1)}…`;
  else if (asked.length)
    words = `Asked ${asked.join(", ")}.${promoted.length ? "" : " It is still not settled."}`;
  return html`<${Notice} icon="message-circle-question-mark" role="status">${words}<//>`;
}
