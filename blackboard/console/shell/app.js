// Shows the sign-in page or the console, and owns the connection.

import { forgetToken, redeemCode, token } from "../api/auth.js";
import { Connection } from "../api/connection.js";
import { Session } from "../api/queries.js";
import { html, useEffect, useLayoutEffect, useMemo, useState } from "../ui/html.js";
import { go, route, setParams } from "../ui/route.js";
import { Toasts, toast } from "../ui/toasts.js";
import { Frame } from "./frame.js";
import { keepLink, takeLink } from "./pending-link.js";
import { BoardRefused, SignIn } from "./sign-in.js";

const SIGN_OUT_TIMEOUT_MS = 4000;
const TOKEN_STAYS_VALID =
  "This browser has forgotten its token, but could not tell the server, so the token is valid " +
  "until it expires. To end it now, use blackboard token list and blackboard token revoke.";

export function App() {
  const { board, params } = route.use();
  const secret = token.use();
  const [redeeming, setRedeeming] = useState(false);
  const [problem, setProblem] = useState(null);
  useLayoutEffect(() => {
    if (!params.code) return;
    setRedeeming(true);
    redeemCode(params.code)
      .then(() => {
        const link = takeLink();
        if (link) go(link);
      })
      .catch(({ message }) =>
        token.get()
          ? toast("That sign-in link no longer works. You are still signed in as before.", "info")
          : setProblem(message),
      )
      .finally(() => setRedeeming(false));
    setParams({ code: null });
  }, [params.code]);
  useEffect(() => void (secret || params.code || keepLink()), []);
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

function disabledReasonOf({ status, welcome }) {
  if (status !== "live") return "The console cannot reach the board, so it cannot act.";
  if (welcome.role === "viewer") return "A viewer has read-only access. Sign in as an operator.";
  return null;
}

function Connected({ secret, board, signOut }) {
  const connection = useMemo(() => new Connection(secret, board), []);
  const [status, setStatus] = useState(connection.status);
  useLayoutEffect(() => {
    connection.addEventListener("status", () => setStatus(connection.status));
    return () => connection.close();
  }, []);
  const ended = connection.fatalError?.code === "unauthorized";
  useEffect(() => {
    if (ended && token.get() === secret) signOut("Your sign-in has ended, or was revoked.");
  }, [ended]);
  const session = useMemo(
    () => ({
      connection,
      status,
      welcome: connection.welcome,
      disabledReason: disabledReasonOf(connection),
    }),
    [status],
  );
  async function leave() {
    const hasEnded = await connection.callOnce("sign_out", {}, SIGN_OUT_TIMEOUT_MS).then(
      () => true,
      ({ code }) => code === "unauthorized",
    );
    signOut(hasEnded ? null : TOKEN_STAYS_VALID);
  }
  if (ended) return null;
  if (status === "refused") {
    return html`<${BoardRefused} fatalError=${connection.fatalError} signOut=${leave} />`;
  }
  return html`<${Session.Provider} value=${session}><${Frame} signOut=${leave} /><//>`;
}
