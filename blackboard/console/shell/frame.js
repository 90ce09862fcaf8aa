// The sidebar, the banners, and the page between them.

import {
  InboxCounts,
  LAG_WARNING_EVENTS,
  useInboxCounts,
  useInboxCountsQuery,
} from "../api/inbox-counts.js";
import { useSession } from "../api/queries.js";
import { Button } from "../ui/controls.js";
import { DialogHost } from "../ui/dialog.js";
import { clock, count } from "../ui/format.js";
import { html, useEffect, useErrorBoundary, useRef } from "../ui/html.js";
import { Notice } from "../ui/indicators.js";
import { Empty, Page, pageTitle } from "../ui/layout.js";
import { route } from "../ui/route.js";
import { PAGES } from "./pages.js";
import { useScrollRestoration } from "./scroll.js";
import { useShortcuts } from "./shortcuts.js";
import { Sidebar } from "./sidebar.js";

export function Frame({ signOut }) {
  const { board, page, params } = route.use();
  const inbox = useInboxCountsQuery();
  const title = pageTitle.use();
  const main = useRef();
  useShortcuts();
  useEffect(() => {
    const waiting = inbox.total ? `(${inbox.total}) ` : "";
    document.title = `${waiting}${title} · ${board} · Blackboard`;
  }, [inbox.total, title]);
  useScrollRestoration(main, `${page} ${params.id}`);
  return html`<${InboxCounts.Provider} value=${inbox}>
    <div class="frame">
      <${Button} kind="skip" onClick=${() => main.current.focus()}>Skip to the page<//>
      <${Sidebar} signOut=${signOut} />
      <div class="content">
        <${Banner} />
        <main ref=${main} tabindex="0"><${CurrentPage} key="${page} ${params.id}" /></main>
      </div>
    </div>
    <${DialogHost} />
  <//>`;
}

function CurrentPage() {
  const { page, params } = route.use();
  const [crash] = useErrorBoundary((error) => reportError(error));
  const view = PAGES.get(page)?.view;
  if (view && !crash) return html`<${view} params=${params} />`;
  return html`
    <${Page} title=${crash ? "This page failed" : "No such page"}>
      <${Empty}
        icon="triangle-exclamation-point"
        title=${crash?.message ?? "The address names no page"}
      >
        Choose a page from the menu, or reload.
      <//>
    <//>
  `;
}

function Banner() {
  const { status, connection } = useSession();
  const { behind, problems } = useInboxCounts().summary ?? {};
  if (status === "stalled") {
    return html`<${Notice} tone="bad" icon="wifi-off" role="alert">
      <strong>The board cannot be read since ${clock(connection.lostAt)}.</strong>
      ${` ${connection.problem ?? "The server does not answer."} What you see may be out of date.`}
    <//>`;
  }
  if (status === "lost") {
    return html`<${Notice} tone="bad" icon="wifi-off" role="alert">
      <strong>Disconnected since ${clock(connection.lostAt)}.</strong>
      ${connection.problem && ` ${connection.problem}`}
      ${" What you see may be out of date. The console reconnects and catches up by itself."}
    <//>`;
  }
  if (problems?.length) {
    return html`<${Notice} tone="bad" role="alert">
      ${problems.map((problem) => html`<div>${problem}</div>`)}
    <//>`;
  }
  if (!(behind > LAG_WARNING_EVENTS)) return null;
  return html`<${Notice} tone="warn" icon="clock" role="status">
    The controller is ${count(behind, "event")} behind, so findings and tasks may lag.
  <//>`;
}
