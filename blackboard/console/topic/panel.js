// One topic: its summary, its findings side by side, and the operator's actions.

import { stringify } from "../api/json.js";
import { Button } from "../ui/controls.js";
import { openDialog } from "../ui/dialog.js";
import { count } from "../ui/format.js";
import { html, useState } from "../ui/html.js";
import { Empty } from "../ui/layout.js";
import { useStableList } from "../ui/stable-list.js";
import { Prose } from "../ui/value.js";
import { Changes } from "./changes.js";
import { Decisions } from "./decisions.js";
import { FindingCard, Observations } from "./finding-card.js";
import { SimilarTopics } from "./join.js";
import { FieldComparison, Items, SiblingFields } from "./parts.js";
import { Dependants } from "./premises.js";
import { QuestionStatus } from "./question.js";
import { PolicyLine, TopicSummary } from "./summary.js";
import { MergeNotices } from "./wordings.js";

const MAX_COLLAPSED_CARDS = 6;
const MAX_COLLAPSED_ITEMS = 30;

/** `colourOf(value, index)` picks a series. Without `seen`, the topic is past, and read-only. */
export function TopicPanel({ topic, seen, colourOf = (_, index) => index }) {
  const [expanded, setExpanded] = useState(false);
  const [asCards, setAsCards] = useState(false);
  const isSet = topic.lists > 0 && !asCards;
  const limit = expanded ? Infinity : isSet ? MAX_COLLAPSED_ITEMS : MAX_COLLAPSED_CARDS;
  const shown = topic.findings.slice(0, limit);
  const { rows, pointerHandlers } = useStableList(shown, ({ value }) => stringify(value), !seen);
  const snapshot = seen?.use(topic);
  const opener = seen && ((Dialog, more) => () => openDialog(Dialog, { topic, seen, ...more }));
  const decision = seen && { topic, seen };
  const cards = rows.map(
    ({ key, item, removed }, index) => html`
      <${FindingCard}
        key=${key}
        topic=${topic}
        finding=${item}
        colour=${colourOf(item.value, index)}
        removed=${removed}
        snapshot=${snapshot}
        opener=${opener}
        decision=${decision}
      />
    `,
  );
  return html`
    <div class="stack" ...${pointerHandlers}>
      ${
        topic.findings.length
          ? html`
              <${TopicSummary} topic=${topic} opener=${opener} />
              ${!topic.lists && html`<${FieldComparison} topic=${topic} />`}
              ${
                isSet
                  ? html`<${Items} topic=${topic} findings=${shown} opener=${opener} />`
                  : html`<div class="findings">${cards}</div>`
              }
            `
          : html`<${NoFindings} topic=${topic} past=${!seen} />`
      }
      ${
        shown.length < topic.findings.length &&
        html`<${Button} onClick=${() => setExpanded(true)}>Show all ${count(topic.findings.length, "value")}<//>`
      }
      ${
        topic.lists > 0 &&
        shown.length > 0 &&
        html`<button type="button" class="more" onClick=${() => setAsCards(!asCards)}>
          ${asCards ? "Show the items as a table" : "Show each item's reports"}
        </button>`
      }
      ${
        topic.abstentions.length > 0 &&
        html`<section class="card" aria-label="Abstentions">
          <${Observations} title="Abstained" observations=${topic.abstentions} />
        </section>`
      }
      ${
        seen &&
        html`
          <${Dependants} findings=${topic.promoted} />
          <${MergeNotices} topic=${topic} decision=${decision} opener=${opener} />
          <${SimilarTopics} topic=${topic} />
          ${topic.attribute.includes(".") && html`<${SiblingFields} topic=${topic} />`}
          <${Decisions} topic=${topic} />
        `
      }
      <${PolicyLine} policy=${topic.policy} />
    </div>
  `;
}

function NoFindings({ topic, past }) {
  const none = `No agent ${past ? "had" : "has"} a current observation of it.`;
  return html`<div class="card flush">
    <${Empty} icon="layers" title="This topic has no findings">
      ${topic.question && html`<${Prose} text=${topic.question} />`}
      ${topic.abstentions.length || topic.lists ? topic.why : none}
    <//>
  </div>`;
}

/** Notices that float at the bottom of the page. `topic` is the present one. */
export function TopicUpdates({ topic, seen }) {
  const snapshot = seen.use(topic);
  return html`<div class="updates">
    <${QuestionStatus} topic=${topic} />
    <${Changes} topic=${topic} snapshot=${snapshot} seen=${seen} role="status" />
  </div>`;
}
