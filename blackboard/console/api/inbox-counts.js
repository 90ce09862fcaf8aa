// Counts the items that need an operator.

import { createContext, useContext } from "../ui/html.js";
import { readAll, readPage, useLive, useQuery } from "./queries.js";

export const LAG_WARNING_EVENTS = 200;

export const InboxCounts = createContext({});

/**
 * Once loaded: the count of each kind in the inbox, their `total`, and the board's `summary`.
 * `error` is set while they cannot be read.
 */
export const useInboxCounts = () => useContext(InboxCounts);

export const tasksIn = (agents, state) =>
  agents.reduce((sum, agent) => sum + (agent.tasks[state] ?? 0), 0);

export const mayOperate = ({ welcome }) => Boolean(welcome) && welcome.role !== "viewer";

/**
 * What holds work back without parking it: agents' breakers, failing webhooks and a restore.
 * Each is `{key}`, with its `breaker` or `webhook` unless it is the restore.
 */
export async function readHolds(connection, agents) {
  const isHeld = ({ breaker, max_spend }) => breaker !== "closed" || max_spend !== null;
  const [breakers, webhooks, held] = await Promise.all([
    !agents || agents.some(isHeld) ? readAll(connection, "breakers") : [],
    mayOperate(connection) ? readAll(connection, "webhooks") : [],
    mayOperate(connection) ? readPage(connection, "held_work", {}, 1) : null,
  ]);
  return [
    ...(held?.items.length ? [{ key: "held" }] : []),
    ...breakers
      .filter(({ kind, chain }) => kind === "failure" || (kind === "spend" && !chain))
      .map((breaker) => ({ key: `${breaker.kind} ${breaker.agent}`, breaker })),
    ...webhooks
      .filter(({ state }) => state === "open" || state === "disabled")
      .map((webhook) => ({ key: webhook.id, webhook })),
  ];
}

export function useInboxCountsQuery() {
  const summary = useQuery("summary");
  const conflicts = useQuery("count_conflicts");
  const others = useLive(async (connection) => {
    const [runs, agents] = await Promise.all([
      connection.call("runs_attention"),
      readAll(connection, "agents"),
    ]);
    return {
      approvals: runs.pending_approvals,
      unknown: runs.unknown_actions,
      stopped: runs.stopped_runs,
      holds: (await readHolds(connection, agents)).length,
      parked: tasksIn(agents, "parked"),
      dead: tasksIn(agents, "dead"),
    };
  });
  const counts = { conflicts: conflicts.data, ...others.data };
  const known = conflicts.data !== undefined && others.data;
  return {
    ...counts,
    total: known ? Object.values(counts).reduce((a, b) => a + b) : undefined,
    summary: summary.data,
    error: summary.error ?? conflicts.error ?? others.error,
  };
}
