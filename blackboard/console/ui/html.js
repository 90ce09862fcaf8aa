// Preact and htm, bound together. Whatever a template interpolates becomes text, never markup.

import htm from "../vendor/htm/htm.js";
import { h } from "../vendor/preact/preact.js";

export * from "../vendor/preact/hooks.js";
export { createContext, h, render } from "../vendor/preact/preact.js";

export const html = htm.bind(h);

export const classes = (...names) => names.filter(Boolean).join(" ");
