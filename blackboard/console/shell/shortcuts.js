// Keyboard shortcuts. Pages opt in by marking elements: `.row-link`, or `data-key="r"`.

import { Dialog, openDialog } from "../ui/dialog.js";
import { html, useEffect } from "../ui/html.js";
import { go, href } from "../ui/route.js";
import { MENU } from "./pages.js";

function step(by) {
  const rows = [...document.querySelectorAll("main .row-link")].filter(
    (row) => !row.closest("[inert]"),
  );
  let at = rows.indexOf(document.activeElement);
  if (at < 0) at = rows.findIndex((row) => row.getAttribute("aria-current"));
  const next = rows[Math.max(0, at + by)];
  next?.focus();
  if (next?.hasAttribute("data-opens-beside")) next.click();
}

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
      const typing = target.closest?.("input:not([type=range]), textarea, select");
      if (ctrlKey || metaKey || altKey || typing || document.querySelector("dialog[open]")) return;
      const page = previous === "g" && MENU.find(([, each]) => each.key === key);
      const marked = document.querySelector(`main [data-key="${CSS.escape(key)}"]`);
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
