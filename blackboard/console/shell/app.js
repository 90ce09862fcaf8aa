// Decides between signing in and the console, and owns the connection.

import { Connection } from "../link/connection.js";
import { Session } from "../link/queries.js";
import { forgetToken, redeem, token } from "../link/signing.js";
import { html, useEffect, useLayoutEffect, useMemo, useState } from "../ui/html.js";
import { route, setParams } from "../ui/route.js";
import { Toasts, toast } from "../ui/toasts.js";
import { Frame } from "./frame.js";
import { BoardRefused, SignIn } from "./sign-in.js";

export function App() {
  const { board, params } = route.use();
  const secret = token.use();
  const [redeeming, setRedeeming] = useState(false);
  const [problem, setProblem] = useState(null);
  useLayoutEffect(() => {
    if (!params.code) return;
    setRedeeming(true);
    redeem(params.code)
      .catch(({ message }) =>
        token.get()
          ? toast("That sign-in link no longer works. You are still signed in as before.", "info")
          : setProblem(message),
      )
      .finally(() => setRedeeming(false));
    setParams({ code: null });
  }, [params.code]);
  function signOut(why) {
    setProblem(why);
    forgetToken();
  }
  if (params.code || redeeming) return null;
  if (!secret) return html`<${SignIn} problem=${problem} />`;
  return html`
    <${Connected} key="${secret} ${board}" secret=${secret} board=${board} signOut=${signOut} />
    <${Toasts} />
  `;
}

function whyBarred({ status, welcome }) {
  if (status !== "live") return "The console is not connected, so it cannot act.";
  if (welcome.role === "viewer") return "A viewer can look and not act. Sign in as an operator.";
  return null;
}

function Connected({ secret, board, signOut }) {
  const connection = useMemo(() => new Connection(secret, board), []);
  const [status, setStatus] = useState(connection.status);
  useLayoutEffect(() => {
    connection.addEventListener("status", () => setStatus(connection.status));
    return () => connection.close();
  }, []);
  const ended = connection.refusal?.code === "unauthorized";
  useEffect(() => {
    if (ended && token.get() === secret) signOut("Your sign-in has ended, or was revoked.");
  }, [ended]);
  const session = useMemo(
    () => ({ connection, status, welcome: connection.welcome, barred: whyBarred(connection) }),
    [status],
  );
  async function leave() {
    // The token goes from this browser even if the server cannot be told.
    const told = connection.call("sign_out").catch(() => {});
    if (status === "live") await told;
    signOut(null);
  }
  if (ended) return null;
  if (status === "refused") {
    return html`<${BoardRefused} refusal=${connection.refusal} signOut=${leave} />`;
  }
  return html`<${Session.Provider} value=${session}><${Frame} signOut=${leave} /><//>`;
}
