// The board switcher, the menu and the signed-in user. On a phone it collapses into a bar.

import { useInboxCounts } from "../api/inbox-counts.js";
import { readAll, useSession } from "../api/queries.js";
import { Button } from "../ui/controls.js";
import { openDialog } from "../ui/dialog.js";
import { classes, html, useEffect, useState } from "../ui/html.js";
import { Icon, Total } from "../ui/indicators.js";
import { go, href, route } from "../ui/route.js";
import { MENU, PAGES } from "./pages.js";
import { ShortcutsDialog } from "./shortcuts.js";
import { theme, toggleTheme } from "./theme.js";

const STATUS_LABELS = {
  connecting: "Connecting",
  live: "Live",
  stalled: "Stalled",
  lost: "Offline",
};

export function Sidebar({ signOut }) {
  const { page } = route.use();
  const { status, welcome } = useSession();
  const inbox = useInboxCounts();
  const [open, setOpen] = useState(false);
  useEffect(() => setOpen(false), [page]);
  const current = PAGES.get(page)?.parent ?? page;
  const counts = { inbox: inbox.total, conflicts: inbox.conflicts };
  const dark = theme.use() === "dark";
  return html`
    <aside class=${classes("sidebar", open && "open")} aria-label="Console">
      <div class="brand">
        <a href=${href("conflicts")}>
          <img src="logo.svg" alt="" width="24" height="24" />
          Blackboard
        </a>
        <span class="connection-status ${status}" role="status">${STATUS_LABELS[status]}</span>
        <a
          class="button quiet on-phone"
          href=${href("inbox")}
          aria-label="Inbox, ${inbox.total ?? 0} waiting"
        >
          <${Icon} name="inbox" />
          <${Total} amount=${inbox.total} urgent />
        </a>
        <${Button}
          kind="quiet on-phone"
          icon=${open ? "x" : "menu"}
          label="Menu"
          aria-expanded=${open}
          onClick=${() => setOpen(!open)}
        />
      </div>
      <div class="drawer">
        <${BoardSwitcher} page=${current} />
        <nav class="menu" aria-label="Pages">
          ${MENU.map(
            ([name, { title, icon }]) => html`
              <a href=${href(name)} aria-current=${name === current ? "page" : undefined}>
                <${Icon} name=${icon} />
                ${title}
                <${Total} amount=${counts[name]} urgent=${name === "inbox"} />
              </a>
            `,
          )}
        </nav>
        <div class="user">
          <span class="icon-badge plain">
            <${Icon} name=${welcome?.role === "viewer" ? "eye" : "user"} />
          </span>
          <span class="user-name">
            <strong class="truncate">${welcome?.name}</strong>
            <span>${welcome?.role === "viewer" ? "viewer, read only" : welcome?.role}</span>
          </span>
        </div>
        <div class="row tight">
          <${Button}
            kind="quiet"
            icon=${dark ? "sun" : "moon"}
            label=${dark ? "Light theme" : "Dark theme"}
            onClick=${toggleTheme}
          />
          <${Button}
            kind="quiet"
            icon="keyboard"
            label="Keyboard shortcuts"
            onClick=${() => openDialog(ShortcutsDialog)}
          />
          <${Button} kind="quiet end" icon="log-out" onClick=${signOut}>Sign out<//>
        </div>
      </div>
    </aside>
  `;
}

function BoardSwitcher({ page }) {
  const { board } = route.use();
  // Listing costs the server a read for each board, so it refreshes only on hover or focus.
  const [refreshCount, setRefreshCount] = useState(0);
  const { connection } = useSession();
  const [listed, setListed] = useState([]);
  useEffect(() => {
    readAll(connection, "boards").then(
      (boards) => setListed(boards.map(({ name }) => name)),
      () => {},
    );
  }, [refreshCount]);
  const refresh = () => setRefreshCount(refreshCount + 1);
  return html`
    <label class="switcher" onPointerEnter=${refresh}>
      <span>Board</span>
      <select
        value=${board}
        onFocus=${refresh}
        onChange=${({ target }) => go(href(page, {}, target.value))}
      >
        ${[...new Set([...listed, board])].map(
          (name) => html`<option key=${name} value=${name}>${name}</option>`,
        )}
      </select>
      <${Icon} name="chevron-down" />
    </label>
  `;
}
