// Layout components: pages, sections, tables and card lists.

import { LAG_WARNING_EVENTS, useInboxCounts } from "../api/inbox-counts.js";
import { useSession } from "../api/queries.js";
import { Pager } from "./controls.js";
import { classes, html, useEffect, useLayoutEffect, useRef, useState } from "./html.js";
import { Icon, Notice, Total } from "./indicators.js";
import { renderRows, useStableList } from "./stable-list.js";
import { createStore } from "./store.js";

const FOLD_PX = 280;

const idOf = ({ id }) => id;

export const pageTitle = createStore("");

export function Page({ title, name = title, description, back, badge, tools, wide, children }) {
  useEffect(() => pageTitle.set(name), [name]);
  return html`<div class=${classes("page", wide && "wide")}>
    <header class="page-head">
      <div class="page-name">
        ${back && html`<${Back} ...${back} />`}
        <div class="row"><h1>${title}</h1>${badge}</div>
        ${description && html`<p class="muted">${description}</p>`}
      </div>
      ${tools && html`<div class="row">${tools}</div>`}
    </header>
    ${children}
  </div>`;
}

export function Back({ to, caption }) {
  return html`<a class="back" href=${to}><${Icon} name="chevron-left" />${caption}</a>`;
}

export function Section({ title, total, description, tools, children }) {
  return html`
    <section class="section">
      <div class="section-head">
        <h2>${title}<${Total} amount=${total} /></h2>
        ${description && html`<p class="muted">${description}</p>`}
        ${tools && html`<div class="row end">${tools}</div>`}
      </div>
      ${children}
    </section>
  `;
}

export function Empty({ icon, tone = "plain", title, command, children }) {
  return html`<div class=${classes("empty", !icon && "brief")}>
    ${icon && html`<span class="icon-badge ${tone}"><${Icon} name=${icon} /></span>`}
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

/** Says that nothing waits, but only if the console can know that. */
export function AllClear({ title, children }) {
  const { status } = useSession();
  const { summary, error } = useInboxCounts();
  if (status === "lost" || status === "stalled" || error) {
    return html`<${Empty} icon="wifi-off" tone="bad" title="Not known">
      The board cannot be read now, so something may be waiting.
    <//>`;
  }
  if (!summary) return html`<${Skeleton} />`;
  if (!summary.seq) {
    return html`<${Empty} icon="circle-question-mark" tone="warn" title="This board is empty" command="blackboard demo">
      Nothing was ever written to <strong>${summary.name}</strong>. If you expected more, check its
      name in the menu. To watch a team at work, run:
    <//>`;
  }
  if (summary.problems.length || summary.behind > LAG_WARNING_EVENTS) {
    return html`<${Empty} icon="clock" tone="warn" title="Not known yet">
      The controller has not processed all that was written, so something may be waiting.
    <//>`;
  }
  return html`<${Empty} icon="circle-check" tone="good" title=${title}>${children}<//>`;
}

const Skeleton = () =>
  html`<div class="skeleton" role="progressbar" aria-label="Loading"><i /><i /><i /></div>`;

/** Cuts tall content short, until the user asks for all of it. */
export function Folded({ children }) {
  const content = useRef();
  const [isTall, setTall] = useState(false);
  const [expanded, setExpanded] = useState(false);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(() => setTall(content.current?.offsetHeight > FOLD_PX));
    observer.observe(content.current);
    return () => observer.disconnect();
  }, []);
  return html`<div class="stack compact">
    <div class=${classes("fold", isTall && !expanded && "folded")}><div ref=${content}>${children}</div></div>
    ${
      isTall &&
      html`<button type="button" class="more" aria-expanded=${expanded} onClick=${() => setExpanded(!expanded)}>
        ${expanded ? "Fold" : "Unfold"}
      </button>`
    }
  </div>`;
}

/** Calls its child with the query's data. After a failed refresh the last data stays in view. */
export function Loaded({ query: { data, error }, children }) {
  return html`
    ${error && html`<${Notice} tone="bad" role="alert">${error.message}<//>`}
    ${data === undefined ? !error && html`<${Skeleton} />` : children(data)}
  `;
}

/**
 * Each column is `{title, cell, kind, label}`. A link of the class `row-link` covers its whole row.
 * On a phone, rows become cards without headings, and a cell is named by its `label`.
 */
export function Table({ label, query, keyOf = idOf, columns, empty }) {
  const { rows, pointerHandlers } = useStableList(query.data ?? [], keyOf, query.stale);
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
        <tbody ...${pointerHandlers}>
          ${rows.map(
            ({ key, item, removed }) => html`
              <tr key=${key} class=${classes(removed && "removed")} inert=${removed}>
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

/** A listing as cards. Its child renders one card. */
export function Cards({ query, keyOf = idOf, empty, children }) {
  const { rows, pointerHandlers } = useStableList(query.data ?? [], keyOf, query.stale);
  return html`
    <${Loaded} query=${query}>
      ${() => html`
        <div class="stack" ...${pointerHandlers}>
          ${renderRows(rows, children)}
          ${!rows.length && empty && html`<div class="card flush">${empty}</div>`}
        </div>
        ${query.pager && html`<${Pager} pager=${query.pager} />`}
      `}
    <//>
  `;
}

/** A list of `[name, content]` pairs. Pairs with no content are left out. */
export function FieldList({ fields }) {
  return html`<dl class="fields">
    ${fields
      .filter(([, shown]) => shown || shown === 0)
      .map(([name, shown]) => html`<div><dt>${name}</dt><dd>${shown}</dd></div>`)}
  </dl>`;
}
