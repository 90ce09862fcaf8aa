// The pages shown before there is a connection to a board.

import { signInWithToken } from "../api/auth.js";
import { Button } from "../ui/controls.js";
import { Field } from "../ui/dialog.js";
import { html, useEffect, useState } from "../ui/html.js";
import { Notice } from "../ui/indicators.js";
import { go, href, route } from "../ui/route.js";
import { takeLink } from "./pending-link.js";

function SignInCard({ title, children }) {
  useEffect(() => void (document.title = `${title} · Blackboard`), [title]);
  return html`<main class="sign-in">
    <div class="card">
      <img src="logo.svg" alt="" width="40" height="40" />
      <h1>${title}</h1>
      ${children}
    </div>
  </main>`;
}

function BoardField() {
  return html`<${Field} label="Board">
    <input name="board" required defaultValue=${route.get().board} />
  <//>`;
}

function fieldsOf(event) {
  event.preventDefault();
  return Object.fromEntries(new FormData(event.target));
}

export function SignIn({ problem }) {
  const [{ busy, error }, setState] = useState({});
  async function onSubmit(event) {
    const { secret, board } = fieldsOf(event);
    if (board !== route.get().board) go(href("conflicts", {}, board));
    setState({ busy: true });
    await signInWithToken(secret.trim(), board).then(takeLink, ({ message }) =>
      setState({ error: message }),
    );
  }
  return html`<${SignInCard} title="Sign in to Blackboard">
    ${(error ?? problem) && html`<${Notice} tone="warn" role="alert">${error ?? problem}<//>`}
    <p class="muted">Run this in a terminal. It gives you a link that signs you in.</p>
    <code class="command">blackboard console</code>
    <p class="divider">or use a token</p>
    <form class="stack" onSubmit=${onSubmit}>
      <${Field} label="Token" hint="A viewer's or an operator's. It is used once, and not kept.">
        <input name="secret" type="password" required autocomplete="off" placeholder="bb_…" />
      <//>
      <${BoardField} />
      <${Button} type="submit" kind="primary" disabled=${busy}>Sign in<//>
    </form>
  <//>`;
}

export function BoardRefused({ fatalError, signOut }) {
  const onSubmit = (event) => go(href("conflicts", {}, fieldsOf(event).board));
  return html`<${SignInCard} title="This board cannot be opened">
    <${Notice} tone="warn" role="alert">${fatalError.message}<//>
    <form class="stack" onSubmit=${onSubmit}>
      <${BoardField} />
      <${Button} type="submit" kind="primary">Open<//>
      <${Button} onClick=${signOut}>Sign out<//>
    </form>
  <//>`;
}
