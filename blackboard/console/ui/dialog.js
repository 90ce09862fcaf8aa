// Dialogs render outside the page, so that one outlives the row that opened it.

import { useSession } from "../api/queries.js";
import { Button, WriteButton } from "./controls.js";
import { html, useEffect, useLayoutEffect, useRef, useState } from "./html.js";
import { Notice } from "./indicators.js";
import { route } from "./route.js";
import { createStore } from "./store.js";
import { toast } from "./toasts.js";
import { report, withLock } from "./writes.js";

const shown = createStore(null);

// What was typed in dialogs that were closed without being sent.
const drafts = new Map();

export const openDialog = (Component, props) => shown.set(html`<${Component} ...${props} />`);

// A dialog belongs to what was on screen when it opened.
addEventListener("hashchange", () => shown.set(null));

export function DialogHost() {
  useEffect(() => () => shown.set(null), []);
  return shown.use();
}

export function Dialog({ title, children }) {
  const dialog = useRef();
  useLayoutEffect(() => {
    dialog.current.showModal();
    dialog.current.querySelector("[data-first]")?.focus();
  }, []);
  return html`<dialog ref=${dialog} aria-labelledby="dialog-title" onClose=${() => shown.set(null)}>
    <div class="dialog-head">
      <h2 id="dialog-title">${title}</h2>
      <${Button} kind="quiet" icon="x" label="Close" onClick=${close} />
    </div>
    ${children}
  </dialog>`;
}

const close = (event) => event.target.closest("dialog").close();

const textFields = (form) => [...form.querySelectorAll("textarea, input:not([type])")];

/** Keeps a form's text under `key`, and puts it back when the form opens again. */
function useDraft(form, key) {
  useLayoutEffect(() => {
    for (const field of textFields(form.current))
      field.value ||= drafts.get(key)?.[field.name] ?? "";
  }, []);
  return () => {
    const typed = textFields(form.current).map(({ name, value }) => [name, value]);
    drafts.set(key, Object.fromEntries(typed));
  };
}

/**
 * `submit(fields, connection)` returns a success message. Its error shows in the dialog, or in a
 * toast if the dialog was closed meanwhile. `about` tells its draft from those of other subjects.
 * `alerts` stay in view, however the body is scrolled.
 */
export function FormDialog(props) {
  const { title, about, verb, kind = "primary", ready = true, submit, alerts, children } = props;
  const { connection, disabledReason } = useSession();
  const [{ busy, error }, setState] = useState({});
  const form = useRef();
  const sending = useRef(null);
  const draftKey = JSON.stringify([route.get().board, title, about]);
  const saveDraft = useDraft(form, draftKey);
  useLayoutEffect(
    () => () => {
      if (sending.current) report(sending.current, { what: title, delay: 0 });
      sending.current = null;
    },
    [],
  );
  async function onSubmit(event) {
    event.preventDefault();
    if (sending.current || !ready || disabledReason) return;
    setState({ busy: true });
    const fields = Object.fromEntries(new FormData(event.target));
    sending.current = withLock(() => submit(fields, connection));
    const outcome = await sending.current.then(
      (message) => ({ message }),
      (error) => ({ error }),
    );
    if (!outcome.error) drafts.delete(draftKey);
    if (!sending.current) return;
    sending.current = null;
    if (outcome.error) return setState(outcome);
    toast(outcome.message);
    close(event);
  }
  function onKeyDown({ key, ctrlKey, metaKey, currentTarget }) {
    if (key === "Enter" && (ctrlKey || metaKey)) currentTarget.requestSubmit();
  }
  return html`<${Dialog} title=${title}>
    <form ref=${form} onSubmit=${onSubmit} onKeyDown=${onKeyDown} onInput=${saveDraft}>
      <div class="dialog-body" tabindex="0">${children}</div>
      <div class="dialog-alerts">
        ${error && html`<${Notice} tone="bad" role="alert">${error.message}<//>`}
        ${!busy && alerts}
        ${disabledReason && html`<${Notice} tone="warn">${disabledReason}<//>`}
      </div>
      <div class="dialog-foot">
        ${busy && html`<p class="muted" role="status">Sending. Going back does not stop it.</p>`}
        <${Button} onClick=${close}>Go back<//>
        <${WriteButton} type="submit" kind=${kind} disabled=${busy || !ready}>${verb}<//>
      </div>
    </form>
  <//>`;
}

export function Field({ label, hint, children }) {
  return html`<div class="field">
    <label><span>${label}</span>${children}</label>
    ${hint && html`<p class="hint">${hint}</p>`}
  </div>`;
}

export function ReasonField({ required = false, hint }) {
  return html`<${Field} label=${required ? "Reason" : "Reason (optional)"} hint=${hint}>
    <textarea name="reason" rows="3" required=${required} data-first />
  <//>`;
}

export const reasonOf = (fields) => fields.reason.trim() || undefined;
