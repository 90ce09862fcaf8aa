// Dialogs render outside the page, so that one outlives the row that opened it.

import { useSession } from "../api/queries.js";
import { Button, WriteButton } from "./controls.js";
import { html, useEffect, useLayoutEffect, useRef, useState } from "./html.js";
import { Notice } from "./indicators.js";
import { route } from "./route.js";
import { createStore } from "./store.js";
import { toast } from "./toasts.js";

const shown = createStore(null);

export const openDialog = (Component, props) => shown.set(html`<${Component} ...${props} />`);

export function DialogHost() {
  const { board, page } = route.use();
  useEffect(() => () => shown.set(null), [board, page]);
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

/** `submit(fields, connection)` returns a success message. Its errors show in the dialog. */
export function FormDialog({ title, verb, kind = "primary", ready = true, submit, children }) {
  const { connection, disabledReason } = useSession();
  const [{ busy, error }, setState] = useState({});
  async function onSubmit(event) {
    event.preventDefault();
    if (busy || !ready || disabledReason) return;
    setState({ busy: true });
    try {
      toast(await submit(Object.fromEntries(new FormData(event.target)), connection));
      close(event);
    } catch (error) {
      setState({ error });
    }
  }
  function onKeyDown({ key, ctrlKey, metaKey, currentTarget }) {
    if (key === "Enter" && (ctrlKey || metaKey)) currentTarget.requestSubmit();
  }
  return html`<${Dialog} title=${title}>
    <form onSubmit=${onSubmit} onKeyDown=${onKeyDown}>
      <div class="dialog-body">
        ${children}
        ${error && html`<${Notice} tone="bad" role="alert">${error.message}<//>`}
        ${disabledReason && html`<${Notice} tone="warn">${disabledReason}<//>`}
      </div>
      <div class="dialog-foot">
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
