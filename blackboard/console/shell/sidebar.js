// The board switcher, the menu, and who is signed in. At a phone's width it is a bar that opens.

import { useAttention } from "../link/attention.js";
import { readPage, useSession } from "../link/queries.js";
import { Button } from "../ui/controls.js";
import { openDialog } from "../ui/dialog.js";
import { number } from "../ui/format.js";
import { classes, html, useEffect, useState } from "../ui/html.js";
import { Icon } from "../ui/marks.js";
import { go, href, route } from "../ui/route.js";
import { MENU, PAGES } from "./pages.js";
import { ShortcutsDialog } from "./shortcuts.js";
import { theme, toggleTheme } from "./theme.js";

const STATUS_WORDS = { connecting: "Connecting", live: "Live", lost: "Offline" };

export function Sidebar({ signOut }) {
  const { page } = route.use();
  const { status, welcome } = useSession();
  const attention = useAttention();
  const [open, setOpen] = useState(false);
  useEffect(() => setOpen(false), [page]);
  const current = PAGES.get(page)?.under ?? page;
  const counts = { inbox: attention.total, conflicts: attention.conflicts };
  const dark = theme.use() === "dark";
  return html`
    <aside class=${classes("sidebar", open && "open")} aria-label="Console">
      <div class="brand">
        <a href=${href("conflicts")}>
          <img src="logo.svg" alt="" width="24" height="24" />
          Blackboard
        </a>
        <span class="pulse ${status}" role="status">${STATUS_WORDS[status]}</span>
        <a
          class="button quiet on-phone"
          href=${href("inbox")}
          aria-label="Inbox, ${attention.total ?? 0} waiting"
        >
          <${Icon} name="inbox" />
          ${
            attention.total > 0 &&
            html`<span class="total urgent">${number(attention.total)}</span>`
          }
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
                ${
                  counts[name] > 0 &&
                  html`
                    <span class=${classes("total", name === "inbox" && "urgent")}>
                      ${number(counts[name])}
                    </span>
                  `
                }
              </a>
            `,
          )}
        </nav>
        <div class="person">
          <span class="emblem plain">
            <${Icon} name=${welcome?.role === "viewer" ? "eye" : "user"} />
          </span>
          <span class="person-name">
            <strong class="clip">${welcome?.name}</strong>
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
  // Listing costs the server a read for each board, so it is done when someone reaches for it.
  const [wanted, setWanted] = useState(0);
  const { connection } = useSession();
  const [listed, setListed] = useState([]);
  useEffect(() => {
    readPage(connection, "boards", {}, Infinity).then(
      ({ items }) => setListed(items.map(({ name }) => name)),
      () => {},
    );
  }, [wanted]);
  const refresh = () => setWanted(wanted + 1);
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
