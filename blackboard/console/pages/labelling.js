// Labels audits by keyboard. It never reads what the board makes of a topic.

import { stringify } from "../api/json.js";
import { useQuery, useSession } from "../api/queries.js";
import { topicKey, topicParams } from "../topic/names.js";
import { Button, WriteButton } from "../ui/controls.js";
import { number } from "../ui/format.js";
import { html, useRef, useState } from "../ui/html.js";
import { Badge, Notice } from "../ui/indicators.js";
import { Empty, Loaded, Page } from "../ui/layout.js";
import { href } from "../ui/route.js";
import { toast } from "../ui/toasts.js";
import { ValueField, typedValue } from "../ui/value-fields.js";
import { Prose, Quoted, Value } from "../ui/value.js";

const BATCH = 100;
const DIGIT_KEYS = 9;
const DOUBLE_TAP_MS = 400;

/**
 * The next topic is shown before a label's reply comes. A topic stays on screen until the user acts
 * on it, so that a key never labels another than the one that was read.
 */
function useQueue(attribute) {
  const { connection } = useSession();
  const query = useQuery("audit_queue", { attribute, limit: BATCH });
  const [labels, setLabels] = useState([]);
  const [postponed, setPostponed] = useState([]);
  const shown = useRef(null);
  const lastWrite = useRef(Promise.resolve());
  const done = new Set(labels.map(({ topic }) => topicKey(topic)));
  const listed = query.data?.topics ?? [];
  const place = (topic) => postponed.lastIndexOf(topicKey(topic));
  const open = listed
    .filter((topic) => !done.has(topicKey(topic)))
    .sort((a, b) => place(a) - place(b));
  shown.current ??= open[0] && { ...open[0], choices: query.data.choices };
  const drop = (entry) => setLabels((all) => all.filter((each) => each !== entry));
  // A label that follows an undo must not overtake it.
  const inTurn = (write) => (lastWrite.current = lastWrite.current.then(write, write));
  function label(value) {
    const topic = shown.current;
    const params = { ...topicParams(topic), value, if_label: 0 };
    const sent = inTurn(() => connection.write("label", params));
    const entry = { topic, value, sent };
    sent.catch(({ message, code }) => {
      toast(`${topic.subject}: ${message}`, "bad");
      if (code !== "version_mismatch") drop(entry);
    });
    shown.current = null;
    setLabels((all) => [...all, entry]);
  }
  function undo() {
    const entry = labels.at(-1);
    const params = async () => ({ ...topicParams(entry.topic), if_label: (await entry.sent).seq });
    inTurn(async () => connection.write("unlabel", await params())).catch(({ message }) =>
      toast(`${entry.topic.subject}: ${message}`, "bad"),
    );
    shown.current = entry.topic;
    drop(entry);
  }
  function postpone() {
    setPostponed([...postponed, topicKey(shown.current)]);
    shown.current = null;
  }
  const remaining = query.data && query.data.remaining - (listed.length - open.length);
  return { query, topic: shown.current, last: labels.at(-1), remaining, label, undo, postpone };
}

function Choices({ values, onPick }) {
  const { disabledReason } = useSession();
  const shownAt = useRef(performance.now());
  // A key's click is made by script. A finger's, this early, is the second half of a double tap.
  const isTooEarly = ({ isTrusted }) =>
    isTrusted && performance.now() - shownAt.current < DOUBLE_TAP_MS;
  const pick = (value) => (event) =>
    disabledReason || isTooEarly(event) || event.target.closest(".more") || onPick(value);
  return html`<div class="answers">
    ${values.map(
      (value, at) => html`<div key=${stringify(value)} class="option" onClick=${pick(value)}>
        <${WriteButton} data-key=${at < DIGIT_KEYS ? at + 1 : undefined} aria-describedby="choice-${at}">
          ${at + 1}
        <//>
        <div id="choice-${at}"><${Value} value=${value} /></div>
      </div>`,
    )}
  </div>`;
}

function BlindTopic({ topic, onLabel, onPostpone }) {
  const { subject, question, values, choices } = topic;
  const [revealed, setRevealed] = useState(false);
  const [error, setError] = useState(null);
  const form = useRef();
  function onSubmit(event) {
    event.preventDefault();
    try {
      onLabel(typedValue(Object.fromEntries(new FormData(event.target))));
    } catch (error) {
      setError(error);
    }
  }
  return html`<section class="card stack" aria-label="The topic to label">
    <h2>${subject}</h2>
    ${question && html`<${Prose} text=${question} kind="value question" />`}
    ${
      choices || revealed
        ? html`<${Choices} values=${choices ?? values} onPick=${onLabel} />`
        : html`<div class="stack compact">
            <p class="muted">
              Decide on the right answer first. The sources' answers come in no order, but if they all
              ${" agree, that is the board's answer too."}
            </p>
            <div class="row"><${Button} icon="eye" data-key="s" onClick=${() => setRevealed(true)}>Show the answers <kbd>s</kbd><//></div>
          </div>`
    }
    <form ref=${form} class="stack compact" onSubmit=${onSubmit}>
      <${ValueField}
        label="Another value"
        like=${choices ?? values}
        onKeyDown=${({ key, target }) => key === "Escape" && target.blur()}
      />
      ${error && html`<${Notice} tone="bad" role="alert">${error.message}<//>`}
      <div class="row">
        <${WriteButton} type="submit">Label<//>
        <${Button} kind="quiet" data-key="o" onClick=${() => form.current.elements.typed.focus()}>Type a value <kbd>o</kbd><//>
        <${Button} kind="quiet" data-key="l" onClick=${onPostpone}>Later <kbd>l</kbd><//>
      </div>
    </form>
  </section>`;
}

export function Labelling({ params: { attribute } }) {
  return html`<${Queue} key=${attribute} attribute=${attribute} />`;
}

function Queue({ attribute }) {
  const { query, topic, last, remaining, label, undo, postpone } = useQueue(attribute);
  const quality = href("quality", { attribute });
  const none = html`<div class="card flush">
    <${Empty} icon="circle-check" tone="good" title="Nothing is left to label">
      <a href=${quality}>See the precision, or draw more audits.</a>
    <//>
  </div>`;
  return html`<${Page}
    title="Label ${attribute ?? "audits"}"
    description="Press the number of the right value. The board's answer is hidden, so that it cannot sway you."
    back=${{ to: quality, caption: "Quality" }}
    badge=${remaining > 0 && html`<${Badge}>${number(remaining)} left<//>`}
  >
    <${Loaded} query=${{ ...query, data: topic || !remaining ? query.data : undefined }}>
      ${() =>
        topic
          ? html`<${BlindTopic} key=${topicKey(topic)} topic=${topic} onLabel=${label} onPostpone=${postpone} />`
          : none}
    <//>
    ${
      last &&
      html`<${Notice}
        tone="plain"
        role="status"
        action=${html`<${WriteButton} kind="small" data-key="u" onClick=${undo}>Undo <kbd>u</kbd><//>`}
      >
        You labelled <strong>${last.topic.subject}</strong> as <${Quoted} value=${last.value} />.
      <//>`
    }
  <//>`;
}
