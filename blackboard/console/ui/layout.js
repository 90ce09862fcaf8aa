// The frames that pages are made of.

import { Pager } from "./controls.js";
import { classes, html, useEffect } from "./html.js";
import { Icon, Notice } from "./marks.js";
import { useSteady } from "./steady.js";
import { createStore } from "./store.js";

export const pageTitle = createStore("");

export function Page({ title, name = title, about, back, beside, tools, wide, children }) {
  useEffect(() => pageTitle.set(name), [name]);
  return html`<div class=${classes("page", wide && "wide")}>
    <header class="page-head">
      <div class="page-name">
        ${back && html`<${Back} ...${back} />`}
        <div class="row"><h1>${title}</h1>${beside}</div>
        ${about && html`<p class="about">${about}</p>`}
      </div>
      ${tools && html`<div class="row">${tools}</div>`}
    </header>
    ${children}
  </div>`;
}

export function Back({ to, words }) {
  return html`<a class="back" href=${to}><${Icon} name="chevron-left" />${words}</a>`;
}

export function Section({ title, total, about, tools, children }) {
  return html`
    <section class="section">
      <div class="section-head">
        <h2>
          ${title}${total > 0 && html`<span class="total">${total.toLocaleString("en-US")}</span>`}
        </h2>
        ${about && html`<p class="about">${about}</p>`}
        ${tools && html`<div class="row end">${tools}</div>`}
      </div>
      ${children}
    </section>
  `;
}

export function Empty({ icon, tone = "plain", title, command, children }) {
  return html`<div class="empty">
    <span class="emblem ${tone}"><${Icon} name=${icon} /></span>
    <p class="empty-title">${title}</p>
    <p>${children}</p>
    ${command && html`<code class="command">${command}</code>`}
  </div>`;
}

export function NoMatch() {
  return html`<${Empty} icon="search" title="Nothing matches">
    Change the search or the filter. Case matters, and * stands for any text.
  <//>`;
}

/** Calls its child with the query's data. After a failed refresh the last data stays in view. */
export function Loaded({ query: { data, error }, children }) {
  return html`
    ${error && html`<${Notice} tone="bad" role="alert">${error.message}<//>`}
    ${
      data === undefined
        ? !error &&
          html`<div class="skeleton" role="progressbar" aria-label="Loading"><i /><i /><i /></div>`
        : children(data)
    }
  `;
}

/**
 * Each column is `{title, cell, kind, label}`. A link of the class `row-link` covers its whole row.
 * On a phone, rows become cards without headings, and a cell is named by its `label`.
 */
export function Table({ label, query, keyOf, columns, empty }) {
  const { rows, hold } = useSteady(query.data ?? [], keyOf, query.stale);
  const table = html`
    <div class="scroller" tabindex="0" role="group" aria-label=${label}>
      <table aria-label=${label}>
        <thead>
          <tr>
            ${columns.map(
              ({ title, kind, sort }) => html`
                <th scope="col" class=${kind} aria-sort=${sort}>${title}</th>
              `,
            )}
          </tr>
        </thead>
        <tbody ...${hold}>
          ${rows.map(
            ({ key, item, gone }) => html`
              <tr key=${key} class=${classes(gone && "gone")} inert=${gone}>
                ${columns.map(
                  ({ cell, kind, label }) => html`
                    <td class=${kind} data-label=${label}>${cell(item)}</td>
                  `,
                )}
              </tr>
            `,
          )}
        </tbody>
      </table>
    </div>
  `;
  return html`<${Loaded} query=${query}>
    ${() =>
      html`<div class="card flush" aria-busy=${Boolean(query.stale)}>
        ${rows.length ? table : empty}${query.pager && html`<${Pager} pager=${query.pager} />`}
      </div>`}
  <//>`;
}

/** A listing as cards. Its child draws one. */
export function Cards({ query, keyOf, empty, children }) {
  const { rows, hold } = useSteady(query.data ?? [], keyOf, query.stale);
  return html`
    <${Loaded} query=${query}>
      ${() => html`
        <div class="stack" ...${hold}>
          ${rows.map(
            ({ key, item, gone }) => html`
              <div key=${key} class=${classes(gone && "gone")} inert=${gone}>${children(item)}</div>
            `,
          )}
          ${!rows.length && empty && html`<div class="card flush">${empty}</div>`}
        </div>
        ${query.pager && html`<${Pager} pager=${query.pager} />`}
      `}
    <//>
  `;
}

/** Pairs of a name and what to show. A pair with nothing to show is left out. */
export function Facts({ facts }) {
  return html`<dl class="facts">
    ${facts
      .filter(([, shown]) => shown || shown === 0)
      .map(([name, shown]) => html`<div><dt>${name}</dt><dd>${shown}</dd></div>`)}
  </dl>`;
}
