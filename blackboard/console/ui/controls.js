// Buttons, search boxes, filters and pagers.

import { useSession } from "../link/queries.js";
import { classes, html, useEffect, useRef } from "./html.js";
import { Icon } from "./marks.js";
import { href, route, setParams } from "./route.js";
import { toast } from "./toasts.js";

const TYPING_MS = 250;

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

/** A button that changes the board. It is off, and says why, when the person cannot. */
export function Act(props) {
  const { barred } = useSession();
  return html`<${Button} ...${props} ...${barred && { disabled: true, title: barred }} />`;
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

/** Edits one parameter of the address. */
export function Search({ param = "q", label }) {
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
    setParams({ [param]: input.current.value });
  }
  function onInput() {
    clearTimeout(timer.current);
    timer.current = setTimeout(apply, TYPING_MS);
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
      onKeyDown=${onKeyDown}
    />
    ${param === "q" && html`<kbd aria-hidden="true">/</kbd>`}
  </label>`;
}

/** Links that set one parameter. Each choice is `[value, words, count]`; "" is the default. */
export function Choices({ param, label, choices }) {
  const { page, params } = route.use();
  return html`<nav class="choices" aria-label=${label}>
    ${choices.map(
      ([value, words, total]) =>
        html`<a
          href=${href(page, { ...params, [param]: value })}
          aria-current=${(params[param] ?? "") === value ? "true" : undefined}
        >
          ${words}${total > 0 && html`<span class="total">${total.toLocaleString("en-US")}</span>`}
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
    <${Button} icon="chevron-left" label="Previous page" disabled=${!back} onClick=${back} />
    <${Button} icon="chevron-right" label="Next page" disabled=${!forward} onClick=${forward} />
  </div>`;
}
