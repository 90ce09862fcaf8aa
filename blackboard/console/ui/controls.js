// Buttons, search boxes, filters and pagers.

import { useSession } from "../api/queries.js";
import { classes, html, useEffect, useRef } from "./html.js";
import { Icon, Total } from "./indicators.js";
import { href, route, setParams } from "./route.js";
import { toast } from "./toasts.js";
import { send, writesLocked } from "./writes.js";

const DEBOUNCE_MS = 250;

export function Button({ kind, icon, label, children, ...rest }) {
  return html`<button
    type="button"
    class=${classes("button", kind, !children && "icon-only")}
    aria-label=${label}
    title=${label}
    ...${rest}
  >
    ${icon && html`<${Icon} name=${icon} />`}${children && html`<span>${children}</span>`}
  </button>`;
}

/** A button that changes the board. If the user cannot write, it is disabled and says why. */
export function WriteButton(props) {
  const { disabledReason } = useSession();
  return html`<${Button} ...${props} ...${disabledReason && { disabled: true, title: disabledReason }} />`;
}

/** A button that writes at once. `write(connection)` returns a success message. */
export function ActionButton({ write, ...props }) {
  const { connection } = useSession();
  const locked = writesLocked.use();
  const onClick = () => writesLocked.get() || send(() => write(connection));
  return html`<${WriteButton} ...${props} aria-disabled=${locked || undefined} onClick=${onClick} />`;
}

export function CopyLink({ to }) {
  async function copy() {
    const address = new URL(to ?? location.hash, location.href).href;
    try {
      await navigator.clipboard.writeText(address);
      toast("Link copied. It holds no token.");
    } catch {
      toast(`Copy this link: ${address}`, "info");
    }
  }
  return html`<${Button} icon="link" label="Copy link" onClick=${copy} />`;
}

/** Edits one URL parameter. A change drops the position, and the parameters named in `clears`. */
export function Search({ param = "q", label, clears = [] }) {
  const given = route.use().params[param] ?? "";
  const input = useRef();
  const timer = useRef(null);
  useEffect(() => {
    if (timer.current === null) input.current.value = given;
  }, [given]);
  useEffect(() => () => clearTimeout(timer.current), []);
  function apply() {
    clearTimeout(timer.current);
    timer.current = null;
    if (input.current.value === (route.get().params[param] ?? "")) return;
    const dropped = ["page", ...clears].map((name) => [name, null]);
    setParams({ ...Object.fromEntries(dropped), [param]: input.current.value });
  }
  function onInput() {
    clearTimeout(timer.current);
    timer.current = setTimeout(apply, DEBOUNCE_MS);
  }
  function onKeyDown({ key }) {
    if (key === "Enter") apply();
    if (key === "Escape" && !input.current.value) input.current.blur();
  }
  return html`<label class="search">
    <${Icon} name="search" />
    <input
      ref=${input}
      type="search"
      aria-label=${label}
      placeholder=${label}
      autocomplete="off"
      spellcheck=${false}
      onInput=${onInput}
      onBlur=${apply}
      onKeyDown=${onKeyDown}
    />
    ${param === "q" && html`<kbd aria-hidden="true">/</kbd>`}
  </label>`;
}

/** Links that set one parameter. Each choice is `[value, caption, count]`; "" is the default. */
export function Choices({ param, label, choices }) {
  const { page, params } = route.use();
  return html`<nav class="choices" aria-label=${label}>
    ${choices.map(
      ([value, caption, total]) =>
        html`<a
          href=${href(page, { ...params, page: null, [param]: value })}
          aria-current=${(params[param] ?? "") === value ? "true" : undefined}
        >
          ${caption}<${Total} amount=${total} />
        </a>`,
    )}
  </nav>`;
}

export const choicesOf = (words) => [
  ["", "All"],
  ...words.split(" ").map((word) => [word, word[0].toUpperCase() + word.slice(1)]),
];

export function Pager({ pager: { number, back, forward } }) {
  if (!back && !forward) return null;
  return html`<div class="pager">
    <span>Page ${number}</span>
    <${Button} icon="chevron-left" label="Previous page" data-step="-1" disabled=${!back} onClick=${back} />
    <${Button} icon="chevron-right" label="Next page" data-step="1" disabled=${!forward} onClick=${forward} />
  </div>`;
}
