// It is compiled and never run. The compiler must accept it, and reject each marked line.

import { Agent, BlackboardError, connect, type Finding } from "agent-blackboard";

const board = await connect();
const topic = { subject: "s", attribute: "a" };

export const why: string = (await board.call("topic", topic)).why;
export const note: string | null = (await board.observe("s", "a", [1], { ttl: 1 })).note;
export const findings: AsyncIterable<Finding> = board.list("findings");
await board.call("observe", { ...topic, value: null, observed_at: new Date() });
await board.subscribe({ types: ["finding.*", "task.dead"] });

// @ts-expect-error
await board.call("topik", topic);
// @ts-expect-error
await board.call("topic");
// @ts-expect-error
await board.call("topic", { subject: "s" });
// @ts-expect-error
await board.call("end_task", { id: "task-1", lease: "x", outcome: "finished" });
// @ts-expect-error
(await board.call("topic", topic)).reason;
// @ts-expect-error
await board.observe("s", "a", 1, { confidense: 1 });
// @ts-expect-error
board.list("topic", topic);
// @ts-expect-error
new Agent("a").on("finding.promotd", () => {});
// @ts-expect-error
new Agent("a").on("finding.promoted", { serial: true }, () => {});
// @ts-expect-error
export const isLost = (error: BlackboardError) => error.code === "lost";
