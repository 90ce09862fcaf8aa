// The light or dark theme. It follows the system until the user chooses one.

import { createStore } from "../ui/store.js";

const KEY = "blackboard.theme";
const system = matchMedia("(prefers-color-scheme: dark)");

export const theme = createStore("light");

export function applyTheme() {
  theme.set(localStorage.getItem(KEY) ?? (system.matches ? "dark" : "light"));
  document.documentElement.dataset.theme = theme.get();
}

export function toggleTheme() {
  localStorage.setItem(KEY, theme.get() === "dark" ? "light" : "dark");
  applyTheme();
}

system.addEventListener("change", applyTheme);
