// Why an agent woke, or did not.

import { useLive, useQuery } from "../api/queries.js";
import { Field } from "../ui/dialog.js";
import { duration, number, truncate } from "../ui/format.js";
import { html } from "../ui/html.js";
import { Notice } from "../ui/indicators.js";
import { Loaded, Section } from "../ui/layout.js";
import { href, setParams } from "../ui/route.js";

const RECENT_EVENTS = 40;
const REFRESH_MS = 3000;

export function describeTrigger({ schedule, conditions }) {
  if (schedule) return schedule.cron ?? `every ${duration(schedule.interval)}`;
  return conditions
    .map(({ type, attribute }) => (attribute ? `${type} (${attribute})` : type))
    .join(" and ");
}

const describeEvent = ({ seq, type, subject, attribute }) =>
  truncate([`${seq}: ${type}`, subject, attribute].filter(Boolean).join(" · "), 90);

function Reason({ reason: { text, task } }) {
  return html`<p>${text} ${task && html`<a href=${href("task", { id: task })}>Open ${task}</a>`}</p>`;
}

async function readRecent(connection, head) {
  const recent = [];
  let after = head > RECENT_EVENTS ? head - RECENT_EVENTS : "oldest";
  while (recent.length < RECENT_EVENTS) {
    const { events, cursor } = await connection.call("events", { after });
    if (!events.length) break;
    recent.push(...events);
    after = cursor;
  }
  return recent.slice(-RECENT_EVENTS).reverse();
}

function EventPicker({ event }) {
  const load = async (connection) => readRecent(connection, (await connection.call("summary")).seq);
  const recent = useLive(load, [], REFRESH_MS).data ?? [];
  const isListed = !event || recent.some(({ seq }) => String(seq) === event);
  return html`<${Field} label="Event" hint="For an older one, put its number in the address as event=.">
    <select value=${event ?? ""} onChange=${({ target }) => setParams({ event: target.value })}>
      <option value="">The nearest recent one, for each trigger</option>
      ${recent.map((each) => html`<option key=${each.seq} value=${each.seq}>${describeEvent(each)}</option>`)}
      ${!isListed && html`<option value=${event}>${event}</option>`}
    </select>
  <//>`;
}

export function Explanation({ agent, event }) {
  const query = useQuery("explain", { agent, event: /^\d+$/.test(event) ? Number(event) : event });
  return html`<${Section} title="Why it woke, or did not">
    <div class="card stack">
      <${EventPicker} event=${event} />
      <${Loaded} query=${query}>
        ${({ reasons, triggers }) => html`
          ${reasons.map((reason) => html`<${Notice} tone="warn"><${Reason} reason=${reason} /><//>`)}
          <ol class="events">
            ${triggers.map(
              ({ trigger, event: seq, reasons }) => html`<li>
                <p class="muted">
                  <strong>${trigger.handler}</strong> on ${describeTrigger(trigger)}
                  ${seq !== null && ` · event ${number(seq)}`}
                </p>
                ${reasons.map((reason) => html`<${Reason} reason=${reason} />`)}
              </li>`,
            )}
          </ol>
        `}
      <//>
    </div>
  <//>`;
}
