// Asking agents for another opinion.

import { Field, FormDialog } from "../ui/dialog.js";
import { html } from "../ui/html.js";
import { TopicName, nameOf } from "./ruling.js";

export function AskDialog({ topic }) {
  async function submit({ budget }, connection) {
    await connection.write("ask", { ...nameOf(topic), budget: Number(budget), wait: false });
    return "Asked. Answers appear here as they come.";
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
