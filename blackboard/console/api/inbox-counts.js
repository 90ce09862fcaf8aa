// Counts the items that need an operator.

import { createContext, useContext } from "../ui/html.js";
import { readPage, useLive } from "./queries.js";

export const InboxCounts = createContext({});

/** `conflicts`, `approvals`, `unknown`, `parked`, `dead` and their `total`, once loaded. */
export const useInboxCounts = () => useContext(InboxCounts);

export const tasksIn = (agents, state) =>
  agents.reduce((sum, agent) => sum + (agent.tasks[state] ?? 0), 0);

export function useInboxCountsQuery() {
  const conflicts = useLive((connection) => connection.call("count_conflicts")).data;
  const others = useLive(async (connection) => {
    const [runs, agents] = await Promise.all([
      connection.call("runs_attention"),
      readPage(connection, "agents", {}, Infinity),
    ]);
    return {
      approvals: runs.pending_approvals,
      unknown: runs.unknown_actions,
      parked: tasksIn(agents.items, "parked"),
      dead: tasksIn(agents.items, "dead"),
    };
  }).data;
  const counts = { conflicts, ...others };
  const known = conflicts !== undefined && others;
  return { ...counts, total: known ? Object.values(counts).reduce((a, b) => a + b) : undefined };
}
