// Ruling for and against values, and withdrawing rulings.

import { stringify } from "../api/json.js";
import { ReasonField, reasonOf } from "../ui/dialog.js";
import { html, useState } from "../ui/html.js";
import { Time } from "../ui/indicators.js";
import { ValueField, typedValue } from "../ui/value-fields.js";
import { Prose, Quoted, shortText } from "../ui/value.js";
import { Option, TopicDialog, decide, useCurrent } from "./dialog.js";
import { valuesOf } from "./names.js";
import { Dependants } from "./premises.js";

const OTHER = "other";

const FOR = {
  method: "make_ruling",
  title: "Make a ruling",
  verb: "Rule",
  legend: "The value to promote",
  effect: "The value is promoted at once, and agents that wait for it wake.",
  done: "Ruled for",
};
const AGAINST = {
  method: "rule_out",
  title: "Rule a value out",
  verb: "Rule out",
  kind: "danger",
  legend: "The value to reject",
  effect: "The other values compete without it, so one of them may be promoted.",
  done: "Ruled out",
};

const hasOneValue = (topic) => !topic.policy.many && !topic.lists;

/** The findings in the order first shown. Later ones are added at the end, so that none moves. */
function inFirstOrder(first, latest) {
  const byValue = (topic) => topic.findings.map((each) => [stringify(each.value), each]);
  const now = new Map(byValue(latest));
  return [...new Map([...byValue(first), ...now])].filter(([key]) => now.has(key));
}

export function RulingDialog({ topic: first, seen, chosen, against = false }) {
  const topic = useCurrent(first);
  const { method, legend, effect, done, ...form } = against ? AGAINST : FOR;
  const [picked, setPicked] = useState(chosen ? stringify(chosen.value) : null);
  const options = inFirstOrder(first, topic);
  const finding = options.find(([key]) => key === picked)?.[1];
  const ready = Boolean(finding) || picked === OTHER;
  const isDemoted = ({ id }) =>
    against ? id === finding?.id : hasOneValue(topic) && id !== finding?.id;
  async function submit(fields, connection) {
    const value = finding ? finding.value : typedValue(fields);
    const params = { value, reason: fields.reason, if_version: topic.version };
    await decide(connection, { topic, seen }, method, params);
    return `${done} ${shortText(value, 80, valuesOf(topic))}.`;
  }
  const radio = (key) => ({
    type: "radio",
    name: "value",
    checked: key === picked,
    "data-first": chosen ? undefined : "",
    onChange: () => setPicked(key),
  });
  return html`
    <${TopicDialog} ...${form} topic=${topic} seen=${seen} ready=${ready} submit=${submit}>
      <fieldset class="options">
        <legend>${legend}</legend>
        ${options.map(
          ([key, each]) =>
            html`<${Option} key=${key} topic=${topic} finding=${each} ...${radio(key)} />`,
        )}
        <label class="option"><input ...${radio(OTHER)} />Another value</label>
      </fieldset>
      ${picked === OTHER && html`<${ValueField} label="The value" like=${valuesOf(topic)} />`}
      ${ready && html`<${Dependants} findings=${topic.promoted.filter(isDemoted)} atRisk />`}
      <${ReasonField} required hint="It is kept with your name. ${effect}" />
    <//>
  `;
}

/**
 * A topic's active rulings. Each names its finding as the cards do, even after a merge. A reason
 * that is in `shownText` is not repeated.
 */
export function Rulings({ topic, shownText = "" }) {
  const among = valuesOf(topic);
  return topic.rulings.map(({ seq, value, rules_out, by, time, reason }) => {
    const shown = (topic.findings.find(({ ruling }) => ruling === seq) ?? { value }).value;
    return html`<div key=${seq} class="ruling">
      <p class="muted">
        Ruled by <strong>${by}</strong> <${Time} time=${time} />${rules_out ? ", against " : ", for "}
        <${Quoted} value=${shown} among=${among} />
        ${stringify(shown) !== stringify(value) && html`, then worded <${Quoted} value=${value} />`}
      </p>
      ${!shownText.includes(reason.replace(/\.+$/, "")) && html`<${Prose} text=${reason} />`}
    </div>`;
  });
}

export function WithdrawDialog({ topic: first, seen }) {
  const topic = useCurrent(first);
  const { length } = topic.rulings;
  async function submit(fields, connection) {
    const params = { reason: reasonOf(fields), if_ruling: topic.rulings.at(-1).seq };
    await decide(connection, { topic, seen }, "withdraw_ruling", params);
    return length > 1 ? `${length} rulings withdrawn.` : "Ruling withdrawn.";
  }
  return html`
    <${TopicDialog}
      title=${length > 1 ? `Withdraw all ${length} rulings` : "Withdraw the ruling"}
      verb="Withdraw"
      kind="danger"
      topic=${topic}
      seen=${seen}
      ready=${length > 0}
      submit=${submit}
    >
      <${Rulings} topic=${topic} />
      <p>The topic goes back to its evidence. What agents did on a ruling is not undone.</p>
      <${Dependants} findings=${topic.promoted.filter(({ ruled }) => ruled)} atRisk />
      <${ReasonField} />
    <//>
  `;
}
