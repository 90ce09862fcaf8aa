export { Agent, type AgentOptions, type TriggerOptions } from "./agent.js";
export { Board, type CallOptions, connect } from "./board.js";
export type { ConnectOptions } from "./connection.js";
export { BlackboardError } from "./errors.js";
export type * from "./operations.js";
export type { EventPattern, SubscribeOptions, Subscription } from "./subscription.js";
export type { Handler, Task, Worker } from "./worker.js";
