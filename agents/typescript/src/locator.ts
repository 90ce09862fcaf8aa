// Finds the server and the token: from options, the environment, or the local data folder.

import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { BlackboardError } from "./errors.js";

export interface Address {
  url: string;
  token: string;
}

/** Returns the websocket's URL and the token. Call it for each socket: a port may change. */
export function locate(given: Partial<Address>): Address {
  const address = given.url || process.env.BLACKBOARD_URL || readLocal("address");
  if (!address) {
    throw new BlackboardError(
      "unavailable",
      `No server is running on the data folder ${dataFolder()}. ` +
        "Start one with `blackboard serve`, or give its address as url or BLACKBOARD_URL.",
    );
  }
  const url = websocketUrl(address);
  const token = given.token ?? process.env.BLACKBOARD_TOKEN ?? tokenInFile() ?? adminToken(url);
  if (!token.trim()) throw new BlackboardError("unauthorized", "The token is empty.");
  return { url, token: token.trim() };
}

function websocketUrl(address: string): string {
  const text = address.includes("://") ? address.trim() : `http://${address.trim()}`;
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^(http|ws)s?:$/.test(url.protocol) || url.search || url.username) {
    const message = "url must be like http://127.0.0.1:7477, with no token or query in it.";
    throw new BlackboardError("invalid_input", message, { field: "url" });
  }
  const prefix = url.pathname.replace(/(\/v1\/ws)?\/?$/, "");
  return `${url.protocol.replace("http", "ws")}//${url.host}${prefix}/v1/ws`;
}

function tokenInFile(): string | undefined {
  const file = process.env.BLACKBOARD_TOKEN_FILE;
  try {
    return file === undefined ? undefined : readFileSync(file, "utf8");
  } catch (error) {
    throw new BlackboardError("setup_error", `BLACKBOARD_TOKEN_FILE cannot be read: ${error}.`);
  }
}

/** The local server's admin token, which goes to no other server. */
function adminToken(url: string): string {
  const [local, token] = [readLocal("address"), readLocal("admin.token")];
  if (token && local && websocketUrl(local) === url) return token;
  throw new BlackboardError(
    // Without an address, the local server may be restarting.
    token && !local ? "unavailable" : "unauthorized",
    `There is no token for ${url}. Give one as token or BLACKBOARD_TOKEN; ` +
      "its operator makes one with `blackboard token create NAME`.",
  );
}

function dataFolder(): string {
  const parent =
    process.env.XDG_DATA_HOME ||
    join(homedir(), process.platform === "darwin" ? "Library/Application Support" : ".local/share");
  return process.env.BLACKBOARD_DATA || join(parent, "blackboard");
}

function readLocal(name: string): string | undefined {
  try {
    return readFileSync(join(dataFolder(), name), "utf8").trim();
  } catch {
    return undefined;
  }
}
