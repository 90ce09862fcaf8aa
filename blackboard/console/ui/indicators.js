// Display-only components: icons, badges, bars, times and notices.

import icons from "../vendor/lucide/icons.js";
import { fullTime, number, percent, relative } from "./format.js";
import { classes, h, html } from "./html.js";
import { createStore } from "./store.js";

export function Icon({ name }) {
  return html`<svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
    ${icons[name].map(([tag, attributes]) => h(tag, attributes))}
  </svg>`;
}

const TONES = {
  good: "promoted done finished succeeded approved closed online active",
  warn: "contested parked waiting paused pending unknown half_open retrying held",
  bad: "rejected dead failed denied disabled",
  info: "running ready",
};

export const toneOf = (state) =>
  Object.keys(TONES).find((tone) => TONES[tone].split(" ").includes(state)) ?? "plain";

export function Badge({ tone = "plain", icon, title, children }) {
  return html`<span class="badge ${tone}" title=${title}>
    ${icon && html`<${Icon} name=${icon} />`}${children}
  </span>`;
}

/** A count beside a heading or a link. Zero is not shown. */
export function Total({ amount, urgent }) {
  return (
    amount > 0 && html`<span class=${classes("total", urgent && "urgent")}>${number(amount)}</span>`
  );
}

export function State({ state, tone = toneOf(state) }) {
  return html`<span class="badge state ${tone}">${state.replace("_", " ")}</span>`;
}

/** A share as a bar, in the colour of the enclosing series, with an optional threshold. */
export function Bar({ share, threshold, label }) {
  return html`<span class="bar" role="img" aria-label="${label}: ${percent(share)}">
    <span class="bar-fill" style=${{ width: `${share * 100}%` }} />
    ${threshold !== undefined && html`<span class="bar-threshold" style=${{ left: `${threshold * 100}%` }} />`}
  </span>`;
}

export function Meter({ share, label }) {
  return html`<span class="meter"><${Bar} share=${share} label=${label} />${percent(share)}</span>`;
}

const SERIES = 5;

/** The class that gives the nth value of a topic its colour. */
export const series = (index) => (index >= 0 && index < SERIES ? `series-${index}` : "series-rest");

const tick = createStore(0);
setInterval(() => tick.set(tick.get() + 1), 5000);

export function Time({ time }) {
  tick.use();
  return html`<time datetime=${time} title=${fullTime(time)}>${relative(time)}</time>`;
}

const NOTICE_ICONS = { good: "circle-check", info: "info", plain: "info" };

export function Notice({ tone = "info", icon, role, action, children }) {
  return html`<div class=${classes("notice", tone)} role=${role}>
    <${Icon} name=${icon ?? NOTICE_ICONS[tone] ?? "triangle-exclamation-point"} />
    <div class="notice-text">${children}</div>
    ${action}
  </div>`;
}
