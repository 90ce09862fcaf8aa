// Keyboard shortcuts. Pages opt in by marking elements: `.row-link`, or `data-key="r"`.

import { Dialog, openDialog } from "../ui/dialog.js";
import { html, useEffect } from "../ui/html.js";
import { go, href } from "../ui/route.js";
import { MENU } from "./pages.js";

const PAGE_TURN_TIMEOUT_MS = 10000;

const rowsIn = (element) =>
  [...element.querySelectorAll(".row-link")].filter((row) => !row.closest("[inert]"));

function select(row) {
  row?.focus();
  if (row?.hasAttribute("data-opens-beside")) row.click();
}

function step(by) {
  const rows = rowsIn(document.querySelector("main"));
  let at = rows.findIndex((row) => row.getAttribute("aria-current"));
  // The focus moves at once, but the selection only once the address has changed.
  if (rows.includes(document.activeElement)) at = rows.indexOf(document.activeElement);
  const list = rows[at]?.closest(":has(> .pager)");
  const turn = list?.querySelector(`:scope > .pager [data-step="${by}"]:enabled`);
  if (turn && !list.contains(rows[at + by] ?? null)) turnPage(list, turn, by);
  else select(rows[Math.max(0, at + by)]);
}

/** Presses a pager's button, and selects the nearest row of the page that then loads. */
function turnPage(list, button, by) {
  const before = new Set(rowsIn(list));
  const observer = new MutationObserver(() => {
    const rows = rowsIn(list).filter((row) => !before.has(row));
    if (!rows.length) return;
    observer.disconnect();
    select(rows.at(by > 0 ? 0 : -1));
  });
  observer.observe(list, { childList: true, subtree: true });
  setTimeout(() => observer.disconnect(), PAGE_TURN_TIMEOUT_MS);
  button.click();
}

const markedFor = (key) =>
  [...document.querySelectorAll(`main [data-key="${CSS.escape(key)}"]`)].find((element) =>
    element.checkVisibility(),
  );

const KEYS = new Map([
  ["j", () => step(1)],
  ["k", () => step(-1)],
  ["/", () => document.querySelector("main input[type=search]")?.focus()],
  ["?", () => openDialog(ShortcutsDialog)],
]);

export function useShortcuts() {
  useEffect(() => {
    let previous = null;
    function onKeyDown(event) {
      const { key, target, ctrlKey, metaKey, altKey } = event;
      const typing = target.closest?.("input:not([type=range], [type=checkbox]), textarea, select");
      if (ctrlKey || metaKey || altKey || typing || document.querySelector("dialog[open]")) return;
      const page = previous === "g" && MENU.find(([, each]) => each.key === key);
      // A key that is held down must not decide several things.
      const marked = !event.repeat && markedFor(key);
      previous = key;
      if (page) go(href(page[0]));
      else if (KEYS.has(key)) KEYS.get(key)();
      else if (marked) marked.click();
      else return;
      event.preventDefault();
    }
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, []);
}

export function ShortcutsDialog() {
  const shortcuts = [
    ["Next or previous row", "j", "k"],
    ["Search", "/"],
    ["Rule on the topic", "r"],
    ["Merge wordings", "m"],
    ["Ask for another opinion", "a"],
    ["Label with that choice", "1", "…", "9"],
    ["Submit a dialog", "Ctrl", "Enter"],
    ["This list", "?"],
    ...MENU.map(([, { title, key }]) => [`Go to ${title}`, "g", key]),
  ];
  return html`<${Dialog} title="Keyboard shortcuts">
    <dl class="dialog-body shortcuts">
      ${shortcuts.map(
        ([what, ...keys]) =>
          html`<div><dt>${what}</dt><dd>${keys.map((key) => html`<kbd>${key}</kbd>`)}</dd></div>`,
      )}
    </dl>
  <//>`;
}
