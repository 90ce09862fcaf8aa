// One task.

import { useQuery } from "../api/queries.js";
import { TaskCard } from "../tasks/card.js";
import { CopyLink } from "../ui/controls.js";
import { dollars, fullTime, number } from "../ui/format.js";
import { html } from "../ui/html.js";
import { Time } from "../ui/indicators.js";
import { FieldList, Loaded, Page, Section } from "../ui/layout.js";
import { go, href } from "../ui/route.js";
import { Details } from "../ui/value.js";

const withoutBlanks = ({ cursor, ...fields }) =>
  Object.fromEntries(
    Object.entries(fields).filter(
      ([name, field]) =>
        name === "value" || (field !== null && field !== false && field.length !== 0),
    ),
  );

export function Task({ params: { id } }) {
  const query = useQuery("task", { id });
  return html`
    <${Page}
      title=${id ?? "Task"}
      back=${{ to: href("agents"), caption: "Agents" }}
      tools=${html`<${CopyLink} />`}
    >
      <${Loaded} query=${query}>
        ${(task) => html`
          <div class="card">
            <${FieldList}
              fields=${[
                ["Agent", html`<a href=${href("agents", { agent: task.agent })}>${task.agent}</a>`],
                ["Chain", task.chain],
                ["Depth", task.depth],
                ["Priority", task.priority],
                ["Cost", task.usd > 0 && dollars(task.usd)],
                ["Tokens", task.tokens > 0 && number(task.tokens)],
                ["Created", fullTime(task.created)],
                ["Next try", task.due && html`<${Time} time=${task.due} />`],
              ]}
            />
          </div>
          <${Section} title="Status">
            <${TaskCard} task=${task} open onDiscard=${() => go(href("agents"))} />
          <//>
          ${
            task.event &&
            html`
              <${Section} title="The event that woke it">
                <div class="card"><${Details} value=${withoutBlanks(task.event)} /></div>
              <//>
            `
          }
        `}
      <//>
    <//>
  `;
}
