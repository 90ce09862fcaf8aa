// The sidebar, the banners, and the page between them.

import { Attention, useCountedAttention } from "../link/attention.js";
import { useQuery, useSession } from "../link/queries.js";
import { Button } from "../ui/controls.js";
import { DialogHost } from "../ui/dialog.js";
import { clock, count } from "../ui/format.js";
import { html, useEffect, useErrorBoundary, useRef } from "../ui/html.js";
import { Empty, Page, pageTitle } from "../ui/layout.js";
import { Notice } from "../ui/marks.js";
import { route } from "../ui/route.js";
import { PAGES } from "./pages.js";
import { useShortcuts } from "./shortcuts.js";
import { Sidebar } from "./sidebar.js";

const NOTABLY_BEHIND = 200;

export function Frame({ signOut }) {
  const { board, page, params } = route.use();
  const attention = useCountedAttention();
  const title = pageTitle.use();
  const main = useRef();
  useShortcuts();
  useEffect(() => {
    const waiting = attention.total ? `(${attention.total}) ` : "";
    document.title = `${waiting}${title} · ${board} · Blackboard`;
  }, [attention.total, title]);
  useEffect(() => main.current.scrollTo(0, 0), [page, params.id]);
  return html`<${Attention.Provider} value=${attention}>
    <div class="frame">
      <${Button} kind="skip" onClick=${() => main.current.focus()}>Skip to the page<//>
      <${Sidebar} signOut=${signOut} />
      <div class="stage">
        <${Banner} />
        <main ref=${main} tabindex="0"><${Current} key="${page} ${params.id}" /></main>
      </div>
    </div>
    <${DialogHost} />
  <//>`;
}

function Current() {
  const { page, params } = route.use();
  const [fault] = useErrorBoundary((error) => reportError(error));
  const view = PAGES.get(page)?.view;
  if (view && !fault) return html`<${view} params=${params} />`;
  return html`
    <${Page} title=${fault ? "This page failed" : "No such page"}>
      <${Empty}
        icon="triangle-exclamation-point"
        title=${fault?.message ?? "The address names no page"}
      >
        Choose a page from the menu, or reload.
      <//>
    <//>
  `;
}

function Banner() {
  const { status, connection } = useSession();
  const behind = useQuery("summary").data?.behind;
  if (status === "lost") {
    return html`<${Notice} tone="bad" icon="wifi-off" role="alert">
      <strong>Disconnected since ${clock(connection.lostAt)}.</strong>
      ${" What you see may be out of date. The console reconnects and catches up by itself."}
    <//>`;
  }
  if (!(behind > NOTABLY_BEHIND)) return null;
  return html`<${Notice} tone="warn" icon="clock" role="status">
    The controller is ${count(behind, "event")} behind, so findings and tasks may lag.
  <//>`;
}
