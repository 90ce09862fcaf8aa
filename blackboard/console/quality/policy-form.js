// Changes an attribute's policy, once the user has seen what that would do.

import { stringify } from "../api/json.js";
import { literal, useSession } from "../api/queries.js";
import { TopicLink } from "../topic/names.js";
import { ActionButton, WriteButton } from "../ui/controls.js";
import { Field } from "../ui/dialog.js";
import { count, number, percent } from "../ui/format.js";
import { html, useRef, useState } from "../ui/html.js";
import { Notice } from "../ui/indicators.js";
import { ShortValue } from "../ui/value.js";

const MAX_LISTED = 10;

const asPercent = (share) => Number((share * 100).toPrecision(10));
const asShare = (typed) => Number((typed / 100).toPrecision(10));

/** The policy for this attribute alone. It keeps what the form does not show. */
function policyOf({ name, policy }, { goal, share, min_voices }) {
  const { threshold, precision, ...kept } = policy;
  return {
    ...kept,
    attribute: literal(name),
    [goal]: asShare(share),
    min_voices: Number(min_voices),
  };
}

async function readPreview(connection, policy) {
  const preview = { topics: 0, promoted: [], demoted: [] };
  let page;
  do {
    const part = await connection.call("preview_policy", { ...policy, page });
    preview.topics += part.topics;
    for (const kind of ["promoted", "demoted"]) preview[kind] = preview[kind].concat(part[kind]);
    page = part.next;
  } while (page);
  return preview;
}

function Examples({ verb, changes }) {
  if (!changes.length) return null;
  const more = changes.length - MAX_LISTED;
  return html`<details>
    <summary>What would be ${verb}</summary>
    <ul class="linked">
      ${changes.slice(0, MAX_LISTED).map(
        (each) => html`<li class="row">
          <${TopicLink} topic=${each} /><${ShortValue} value=${each.value} maxLength=${40} />
          <span class="muted">${percent(each.confidence)}</span>
        </li>`,
      )}
      ${more > 0 && html`<li class="muted">and ${number(more)} more</li>`}
    </ul>
  </details>`;
}

export function PolicyForm({ attribute }) {
  const { connection } = useSession();
  const { policy, policies_revision } = attribute;
  const [{ busy, error, preview }, setState] = useState({});
  const wakes = useRef();
  const edits = useRef(0);
  function onInput() {
    edits.current++;
    setState({});
  }
  async function onSubmit(event) {
    event.preventDefault();
    const changed = policyOf(attribute, Object.fromEntries(new FormData(event.target)));
    const edit = edits.current;
    setState({ busy: true });
    const outcome = await readPreview(connection, changed).then(
      (found) => ({ preview: { ...found, policy: changed, revision: policies_revision } }),
      (error) => ({ error }),
    );
    if (edit === edits.current) setState(outcome);
  }
  async function apply(connection) {
    const options = { wake: wakes.current.checked, if_revision: preview.revision };
    await connection
      .write("set_policy", { ...preview.policy, ...options })
      .finally(() => setState({}));
    return `The policy for ${attribute.name} is set.`;
  }
  return html`
    <form key=${stringify(policy.precision ?? policy.threshold)} class="form-row" onSubmit=${onSubmit} onInput=${onInput}>
      <${Field} label="Promote by">
        <select name="goal">
          <option value="threshold">A threshold of confidence</option>
          <option value="precision" defaultSelected=${policy.precision !== null}>A precision that audits certify</option>
        </select>
      <//>
      <${Field} label="Percent">
        <input name="share" type="number" min="0" max="100" step="any" required defaultValue=${asPercent(policy.precision ?? policy.threshold)} />
      <//>
      <${Field} label="Independent voices">
        <input name="min_voices" type="number" min="1" required defaultValue=${policy.min_voices} />
      <//>
      <${WriteButton} type="submit" icon="eye" disabled=${busy}>${busy ? "Weighing…" : "Preview"}<//>
    </form>
    ${error && html`<${Notice} tone="bad" role="alert">${error.message}<//>`}
    ${
      preview &&
      html`<div class="stack compact">
        <${Notice} tone=${preview.demoted.length ? "warn" : "info"} role="status">
          Of ${count(preview.topics, "topic")}, it would <strong>promote ${number(preview.promoted.length)}</strong>
          ${" and "}<strong>demote ${number(preview.demoted.length)}</strong>. Nothing has changed yet.
        <//>
        <${Examples} verb="promoted" changes=${preview.promoted} />
        <${Examples} verb="demoted" changes=${preview.demoted} />
        <div class="row">
          <${ActionButton} kind="primary" icon="check" write=${apply}>Apply<//>
          <label class="row muted"><input ref=${wakes} type="checkbox" defaultChecked />These changes wake agents</label>
        </div>
      </div>`
    }
  `;
}
