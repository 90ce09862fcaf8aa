// Every page. Those with an icon are in the sidebar; the others name their `parent` entry.

import { Agents } from "../pages/agents.js";
import { Board } from "../pages/board.js";
import { Conflicts } from "../pages/conflicts.js";
import { Inbox } from "../pages/inbox.js";
import { Labelling } from "../pages/labelling.js";
import { Memory } from "../pages/memory.js";
import { Quality } from "../pages/quality.js";
import { Run } from "../pages/run.js";
import { Runs } from "../pages/runs.js";
import { Source } from "../pages/source.js";
import { Sources } from "../pages/sources.js";
import { Task } from "../pages/task.js";
import { Topic } from "../pages/topic.js";
import { Topics } from "../pages/topics.js";

export const PAGES = new Map([
  ["inbox", { view: Inbox, title: "Inbox", icon: "inbox", key: "i" }],
  ["conflicts", { view: Conflicts, title: "Conflicts", icon: "split", key: "c" }],
  ["topics", { view: Topics, title: "Topics", icon: "layers", key: "t" }],
  ["quality", { view: Quality, title: "Quality", icon: "chart-line", key: "q" }],
  ["sources", { view: Sources, title: "Sources", icon: "radio-tower", key: "s" }],
  ["agents", { view: Agents, title: "Agents", icon: "bot", key: "a" }],
  ["runs", { view: Runs, title: "Runs", icon: "workflow", key: "r" }],
  ["memory", { view: Memory, title: "Memory", icon: "brain", key: "m" }],
  ["board", { view: Board, title: "Board", icon: "info", key: "b" }],
  ["labelling", { view: Labelling, parent: "quality" }],
  ["source", { view: Source, parent: "sources" }],
  ["topic", { view: Topic, parent: "topics" }],
  ["task", { view: Task, parent: "agents" }],
  ["run", { view: Run, parent: "runs" }],
]);

export const MENU = [...PAGES].filter(([, page]) => page.icon);
