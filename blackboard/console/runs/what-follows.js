// Tells what will really happen to a run after a decision.

import { readAll } from "../api/queries.js";

const NOT_HELD = "No program holds the run, so nothing happens until one enters it again.";

async function describe(connection, id) {
  const run = await connection.call("run_summary", { run: id });
  if (run.state === "paused") return "The run is paused, and goes on when it is resumed.";
  if (run.state === "finished" || run.state === "cancelled") return `The run is ${run.state}.`;
  if (run.held) return "The run goes on.";
  const task = run.task && (await connection.call("task", { id: run.task }).catch(() => null));
  if (!task || task.state === "done") {
    return run.state === "failed" ? `The run has failed. ${NOT_HELD}` : NOT_HELD;
  }
  if (task.state === "dead" || task.state === "parked") {
    return `The run's task, ${task.id}, is ${task.state}. Nothing happens until it is retried.`;
  }
  if (task.state === "waiting" && run.waiting_for) return `The run waits for ${run.waiting_for}.`;
  const agent = (await readAll(connection, "agents")).find(({ name }) => name === task.agent);
  if (!agent?.processes) return `The run goes on when ${task.agent} is started again.`;
  return agent.breaker === "open"
    ? `The run goes on when the breaker of ${task.agent} closes.`
    : "The run goes on.";
}

/** A sentence. The decision itself was made, so a failure to find this out is no error. */
export const whatFollows = (connection, id) => describe(connection, id).catch(() => "");
