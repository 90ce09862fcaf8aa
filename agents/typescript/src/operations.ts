// Generated from the table of operations by scripts/generate.sh. Do not edit.

/** One page of a listing. It may be empty and still have a `next`. */
export interface Page<T> {
  items: T[];
  /** Pass it as `page` to get the next page. Null on the last page. */
  next: string | null;
}

/** What `Board.call` takes. */
export interface Operations {
  /**
   * Stores the waits that a handler has cancelled, for a delivery after a crash or a failure.
   * Roles: agent, operator, admin.
   */
  abandon_waits: { params: AbandonWaits; result: null };
  /**
   * Lists the actions of one run, oldest first, or of all runs, grouped by state and run.
   * Roles: viewer, agent, operator, admin.
   */
  actions: { params: ListActions; result: Page<Action> };
  /**
   * Adds the records that are new. A record that the run already has gains the aliases. Roles:
   * agent, operator, admin.
   */
  add_records: { params: AddRecords; result: Added };
  /**
   * Starts to send events to an address. The result has the secret that signs them. Roles:
   * operator, admin.
   */
  add_webhook: { params: AddWebhook; result: NewWebhook };
  /**
   * For tests: moves the board's clock forward and returns its time. Needs `sandbox.clock`.
   * Roles: admin.
   */
  advance_clock: { params: AdvanceClock; result: string };
  /** Lists the agents that have stored triggers, by name. Roles: viewer, operator, admin. */
  agents: { params: ListAgents; result: Page<AgentInfo> };
  /**
   * Makes a subject or an attribute stand for another, in old and new observations. Roles:
   * operator, admin.
   */
  alias: { params: AddAlias; result: NameAlias };
  /**
   * Lists the aliases: those of attributes, then those of subjects. Roles: viewer, agent,
   * operator, admin.
   */
  aliases: { params: ListAliases; result: Page<NameAlias> };
  /**
   * A source's current answers, oldest first, each beside the board's value and any label.
   * Roles: viewer, agent, operator, admin.
   */
  answers_of: { params: ListAnswers; result: Page<Answer> };
  /** Lists approvals, grouped by state and run. Roles: viewer, agent, operator, admin. */
  approvals: { params: ListApprovals; result: Page<Approval> };
  /**
   * Asks agents in turn until the topic is promoted or the budget is spent. Roles: agent,
   * operator, admin.
   */
  ask: { params: Ask; result: Topic };
  /** Returns the decision on these details, or requests one. Roles: agent, operator, admin. */
  ask_approval: { params: AskApproval; result: ApprovalAnswer };
  /**
   * Lists the attributes that have topics, in no particular order. Roles: viewer, agent,
   * operator, admin.
   */
  attributes: { params: ListAttributes; result: Page<AttributeSummary> };
  /**
   * Draws topics at random, for a person to label. Only such labels certify a precision. Roles:
   * operator, admin.
   */
  audit: { params: DrawAudit; result: Topic[] };
  /**
   * Returns the drawn topics that have no label yet, without what the board makes of them.
   * Roles: viewer, agent, operator, admin.
   */
  audit_queue: { params: ReadAuditQueue; result: AuditQueue };
  /**
   * Wakes the caller's task once an action has changed. Returns whether the task should wait.
   * Roles: agent, operator, admin.
   */
  await_resolution: { params: AwaitResolution; result: boolean };
  /**
   * Stores the intent of an attempt, if one may start. Raises `Suppressed` and `AlreadyDone`.
   * Roles: agent, operator, admin.
   */
  begin_action: { params: BeginAction; result: ActionAnswer };
  /**
   * Takes a snapshot of the board. It cancels any export or restore of it that is in progress.
   * Roles: admin.
   */
  begin_export: { params: BeginExport; result: Snapshot };
  /** Starts a restore. The board does not change until `finish_restore`. Roles: admin. */
  begin_restore: { params: BeginRestore; result: null };
  /**
   * Returns one part of a large blob, or null if the blob has been replaced or deleted. Roles:
   * viewer, agent, operator, admin.
   */
  blob_part: { params: ReadBlobPart; result: string | null };
  /**
   * Lists blobs in the order of their keys' UTF-8 bytes. `page` may be any key to start after.
   * Roles: viewer, agent, operator, admin.
   */
  blobs: { params: ListBlobs; result: Page<StoredBlob> };
  /**
   * Lists the boards that the token may use, sorted by name. Roles: viewer, agent, operator,
   * admin.
   */
  boards: { params: ListBoards; result: Page<BoardSummary> };
  /** Lists the breakers that are not closed. Roles: viewer, operator, admin. */
  breakers: { params: ListBreakers; result: Page<Breaker> };
  /**
   * Ends a run permanently. Its holder's next call raises `RunCancelled`. Roles: operator,
   * admin.
   */
  cancel: { params: CancelRun; result: RunSummary };
  /** Renews, finishes or releases the caller's claim. Roles: agent, operator, admin. */
  change_claim: { params: ChangeClaim; result: null };
  /**
   * Lists those of the values that their policies' schemas would refuse. It writes nothing.
   * Roles: viewer, agent, operator, admin.
   */
  check_values: { params: CheckValues; result: Misfit[] };
  /**
   * Lists the checkpoints that a run has kept, oldest first. Roles: viewer, agent, operator,
   * admin.
   */
  checkpoints: { params: ListCheckpoints; result: Page<Checkpoint> };
  /** Claims the first of the keys that is free and not done. Roles: agent, operator, admin. */
  claim: { params: TakeClaim; result: ClaimInfo | null };
  /** Lists claims, by key. Roles: viewer, agent, operator, admin. */
  claims: { params: ListClaims; result: Page<ClaimInfo> };
  /**
   * For a judge: the leading values of a topic that this one may be a wording of. Roles: agent,
   * operator, admin.
   */
  comparisons: { params: ReadComparisons; result: Comparison[] };
  /**
   * The topics that are contested: newest first, unless `at` or one subject is given. Roles:
   * viewer, agent, operator, admin.
   */
  conflicts: { params: ListConflicts; result: Page<Topic> };
  /**
   * Returns conflicts, promoted findings, leads, what is ruled out and memories, as text.
   * Roles: viewer, agent, operator, admin.
   */
  context: { params: ReadContext; result: BoardContext };
  /** How many topics are contested. Roles: viewer, agent, operator, admin. */
  count_conflicts: { params: CountConflicts; result: number };
  /**
   * Creates a one-time code. Its token has at most the rights and lifetime of the caller's.
   * Roles: viewer, operator, admin.
   */
  create_sign_in_code: { params: CreateSignInCode; result: SignInCode };
  /** Creates a token. `read` and `write` grant it namespaces beyond its own. Roles: admin. */
  create_token: { params: CreateToken; result: NewToken };
  /**
   * Approves or denies a pending approval. Only an admin may decide on their own request.
   * Roles: operator, admin.
   */
  decide: { params: Decide; result: Approval };
  /** Deletes the board and everything on it. Roles: operator, admin. */
  delete: { params: DeleteBoard; result: null };
  /**
   * Deletes every blob whose key has this prefix, in the order of their keys. Roles: agent,
   * operator, admin.
   */
  delete_blobs: { params: DeleteBlobs; result: null };
  /**
   * Erases a finished or cancelled run. Suppressions and `once_per` dedup keys are kept. Roles:
   * operator, admin.
   */
  delete_run: { params: DeleteRun; result: null };
  /**
   * Deletes the runs that ended some time ago, and returns their number. The id of one that had
   * actions, or was cancelled, cannot be entered again. Roles: operator, admin.
   */
  delete_runs: { params: DeleteRuns; result: number };
  /**
   * Lists the findings that have an observation which rests directly on this one. Roles:
   * viewer, agent, operator, admin.
   */
  dependants: { params: ListDependants; result: Page<Finding> };
  /**
   * Discards a task that is not done. Further writes by its worker are rejected. Roles:
   * operator, admin.
   */
  discard_task: { params: DiscardTask; result: null };
  /**
   * Stores how an attempt ended. It needs no lease, so a late result is recorded too. Roles:
   * agent, operator, admin.
   */
  end_action: { params: EndAction; result: Action };
  /**
   * Ends an attempt. `waiting` frees the task until it is woken; `returned` requeues it.
   * `unhandled` says that the worker has no handler for it. It waits for another version.
   * Roles: agent, operator, admin.
   */
  end_task: { params: EndTask; result: null };
  /** Deletes a snapshot, or the rows of an abandoned restore. Roles: admin. */
  end_transfer: { params: EndTransfer; result: null };
  /**
   * Scores the board against right values, and changes nothing. Roles: viewer, agent, operator,
   * admin.
   */
  evaluate: { params: Evaluate; result: Evaluation };
  /**
   * Returns the next events after a cursor. Every filter is a pattern. Roles: viewer, agent,
   * operator, admin.
   */
  events: { params: ReadEvents; result: Events };
  /** Explains why an agent woke, or did not. Roles: viewer, operator, admin. */
  explain: { params: Explain; result: Explanation };
  /**
   * Returns a page of the snapshot's memories and findings that `recall` can find. Roles:
   * admin.
   */
  export_recallable: { params: ExportRecallable; result: Page<Recallable> };
  /** Returns a page of the rows of one part of the snapshot, as base64 pairs. Roles: admin. */
  export_rows: { params: ExportRows; result: StoredRows };
  /**
   * Records whether a hit helped. That ranks it higher or lower for similar queries. Roles:
   * agent, operator, admin.
   */
  feedback: { params: Feedback; result: null };
  /**
   * Findings of every status, topic by topic, and best first within a topic. Roles: viewer,
   * agent, operator, admin.
   */
  findings: { params: ListFindings; result: Page<Finding> };
  /**
   * Atomically replaces the board with the uploaded rows, and holds its unfinished work. The
   * board's ledger, suppressions and erasures stay in force. Roles: admin.
   */
  finish_restore: { params: FinishRestore; result: HeldWork };
  /** Ends the run permanently, and releases its lease. Roles: agent, operator, admin. */
  finish_run: { params: FinishRun; result: null };
  /**
   * Erases what matches all the filters from every store, with its history. Roles: agent,
   * operator, admin.
   */
  forget: { params: Forget; result: Forgotten };
  /**
   * Creates a run from a checkpoint, with the work done up to then and the whole ledger. Roles:
   * operator, admin.
   */
  fork: { params: ForkRun; result: RunSummary };
  /** The promoted value of a topic. Roles: viewer, agent, operator, admin. */
  get: { params: GetShared; result: Shared };
  /**
   * Returns the blobs with these keys, or null for a missing one. A large result is cut short.
   * Roles: viewer, agent, operator, admin.
   */
  get_blobs: { params: GetBlobs; result: (StoredBlob | null)[] };
  /**
   * Returns the promoted value of each attribute `attribute.field` of a subject, by field.
   * Roles: viewer, agent, operator, admin.
   */
  get_fields: { params: GetFields; result: { [key: string]: unknown } };
  /**
   * Lets an agent enter and read a run. The caller must be able to enter it. Roles: agent,
   * operator, admin.
   */
  grant_run: { params: GrantRun; result: null };
  /**
   * Sends an agent a `run.handoff` event, once. Returns the name of the reply's signal. Roles:
   * agent, operator, admin.
   */
  hand_off: { params: HandOff; result: string };
  /** Says what the gateway's `/readyz` says. Roles: viewer, agent, operator, admin. */
  health: { params: ReadHealth; result: Health };
  /**
   * Lists the unfinished work that waits for an operator after a restore. Roles: operator,
   * admin.
   */
  held_work: { params: ListHeldWork; result: Page<HeldItem> };
  /** Records other sources' observations, in the namespace `import`. Roles: admin. */
  import_observations: { params: ImportObservations; result: Imported };
  /**
   * Merges duplicates in the namespaces that the caller may change, and updates the index.
   * Roles: agent, operator, admin.
   */
  improve: { params: Improve; result: Improved };
  /**
   * Stores a judge's verdict on two wordings of an attribute, and merges them if they match.
   * Roles: agent, operator, admin.
   */
  judge: { params: Judge; result: null };
  /**
   * Gives a topic's right value, to learn from. Unlike a ruling, it does not set the value.
   * Roles: operator, admin.
   */
  label: { params: AddLabel; result: Label };
  /** Labels many topics: all of them, or none. Roles: operator, admin. */
  label_many: { params: AddLabels; result: Label[] };
  /**
   * Scores each source on the topics that have a label or a ruling, or on 5,000 of them. Roles:
   * viewer, agent, operator, admin.
   */
  label_scores: { params: ReadLabelScores; result: SourceScore[] };
  /**
   * Reports that a process takes no more tasks. Its waiting `take_tasks` returns. Roles: agent,
   * operator, admin.
   */
  leave: { params: Leave; result: null };
  /**
   * Decides a topic: promotes the value whatever the evidence, and updates reliability. Roles:
   * operator, admin.
   */
  make_ruling: { params: MakeRuling; result: Ruling };
  /**
   * Records that the caller was shown values. Its later agreement with one is an echo. Roles:
   * viewer, agent, operator, admin.
   */
  mark_shown: { params: MarkShown; result: null };
  /** Lists current memories, oldest first. Roles: viewer, agent, operator, admin. */
  memories: { params: ListMemories; result: Page<Memory> };
  /** Returns the memory with this key, or null. Roles: viewer, agent, operator, admin. */
  memory: { params: ReadMemory; result: Memory | null };
  /**
   * Returns the embedding model in use, and the progress of indexing. Roles: viewer, agent,
   * operator, admin.
   */
  memory_status: { params: ReadMemoryStatus; result: MemoryStatus };
  /** Counts several wordings on a topic as one value. Roles: operator, admin. */
  merge: { params: MergeValues; result: Topic };
  /**
   * The attributes on most of whose topics the values all differ and yet look alike. Roles:
   * viewer, agent, operator, admin.
   */
  missing_rules: { params: ListMissingRules; result: MissingRule[] };
  /**
   * Makes a source's observations, old and new, count for nothing. They are kept. Roles:
   * operator, admin.
   */
  mute_source: { params: MuteSource; result: null };
  /** Lists observations, oldest first. Roles: viewer, agent, operator, admin. */
  observations: { params: ListObservations; result: Page<Observation> };
  /** Records what the caller has observed. Roles: agent, operator, admin. */
  observe: { params: Observe; result: Observation };
  /**
   * Records each field of an object as the attribute `attribute.field`: all of them, or none.
   * Roles: agent, operator, admin.
   */
  observe_fields: { params: ObserveFields; result: Observation[] };
  /**
   * Records observations in order. All are validated before any is written. Roles: agent,
   * operator, admin.
   */
  observe_many: { params: ObserveMany; result: Observation[] };
  /**
   * Returns a task that the caller is running, for a tool that works in another process. Roles:
   * agent, operator, admin.
   */
  own_task: { params: FindOwnTask; result: OwnTask | null };
  /** Pauses a run before its next step, action or record. Roles: operator, admin. */
  pause: { params: PauseRun; result: RunSummary };
  /**
   * Declares a stage, and returns the next records that are due for it. Roles: agent, operator,
   * admin.
   */
  pending_records: { params: PendingRecords; result: PendingPage };
  /** The board's policies, by pattern. Roles: viewer, agent, operator, admin. */
  policies: { params: ListPolicies; result: Page<Policy> };
  /**
   * Returns what the audits show for each of some thresholds, the highest first. Roles: viewer,
   * agent, operator, admin.
   */
  precision_curve: { params: ReadPrecisionCurve; result: CurvePoint[] };
  /** What `set_policy` would promote and demote. It changes nothing. Roles: operator, admin. */
  preview_policy: { params: PreviewPolicy; result: PreviewPage };
  /**
   * Stores the next part of a large blob. It expires unless `put_blobs` uses it in 10 minutes.
   * Roles: agent, operator, admin.
   */
  put_blob_part: { params: PutBlobPart; result: null };
  /** Stores and deletes blobs atomically. Roles: agent, operator, admin. */
  put_blobs: { params: PutBlobs; result: null };
  /**
   * An attribute's audited precision, the threshold in force, and the audits still needed.
   * Roles: viewer, agent, operator, admin.
   */
  quality: { params: ReadQuality; result: Quality };
  /**
   * Returns the `k` memories and findings that best match a query, best first. Roles: viewer,
   * agent, operator, admin.
   */
  recall: { params: Recall; result: Hit[] };
  /**
   * Lists a run's records, in the order in which they were added. Roles: viewer, agent,
   * operator, admin.
   */
  records: { params: ListRecords; result: Page<StoredRecord> };
  /**
   * Stores the caller's triggers. Its earlier ones last while a process has them. Roles: agent,
   * operator, admin.
   */
  register: { params: RegisterAgent; result: Registration | null };
  /** Lets all the work that a restore holds go on. Roles: operator, admin. */
  release_held_work: { params: ReleaseHeldWork; result: HeldWork };
  /**
   * Releases the run's lease. Actions that are still in progress become unknown. Roles: agent,
   * operator, admin.
   */
  release_run: { params: ReleaseRun; result: null };
  /** Stores a memory. Roles: agent, operator, admin. */
  remember: { params: Remember; result: Memory };
  /** Stores memories in order, atomically. Roles: agent, operator, admin. */
  remember_many: { params: RememberMany; result: Memory[] };
  /** Removes an agent's triggers, and discards its unfinished tasks. Roles: operator, admin. */
  remove_agent: { params: RemoveAgent; result: null };
  /**
   * Removes the policy of an attribute pattern. Topics are weighed again. Roles: operator,
   * admin.
   */
  remove_policy: { params: RemovePolicy; result: null };
  /** Removes a webhook. What it has not sent yet is never sent. Roles: operator, admin. */
  remove_webhook: { params: RemoveWebhook; result: null };
  /**
   * Extends leases, and returns for each whether the caller still held it. Roles: agent,
   * operator, admin.
   */
  renew: { params: Renew; result: boolean[] };
  /**
   * Frees keys that are done, and drops their results. For who did them, or an operator. Roles:
   * agent, operator, admin.
   */
  reopen_claim: { params: ReopenClaim; result: null };
  /**
   * Returns a run's counts, computed from its records and its ledger. Roles: viewer, agent,
   * operator, admin.
   */
  report: { params: ReadReport; result: Report };
  /**
   * Starts a new record of a source's reliability. Its old one still weighs its old answers.
   * Roles: operator, admin.
   */
  reset_source: { params: ResetSource; result: null };
  /**
   * Records how an unknown action ended, or marks a succeeded one as failed. Roles: operator,
   * admin.
   */
  resolve_action: { params: ResolveAction; result: Action };
  /** Uploads the next rows of one part. Roles: admin. */
  restore_rows: { params: RestoreRows; result: null };
  /** Resumes a paused run. Roles: operator, admin. */
  resume: { params: ResumeRun; result: RunSummary };
  /**
   * Withdraws an observation: the caller's own, or any for an operator. History keeps it.
   * Roles: agent, operator, admin.
   */
  retract: { params: Retract; result: Observation };
  /**
   * Makes a dead, parked or backed-off task ready, with new attempts and a new budget. Roles:
   * operator, admin.
   */
  retry_task: { params: RetryTask; result: TaskInfo };
  /**
   * Revokes the token with this id, or all with this name, and closes their connections. Roles:
   * admin.
   */
  revoke_token: { params: RevokeToken; result: Token[] };
  /**
   * Rejects a value whatever the evidence. The topic's other values compete without it. Roles:
   * operator, admin.
   */
  rule_out: { params: RuleOut; result: Ruling };
  /**
   * Returns a run's owner, its other agents and its private namespaces. Roles: viewer, agent,
   * operator, admin.
   */
  run_access: { params: ReadRunAccess; result: RunAccess };
  /** Returns a run's state and counts. Roles: viewer, agent, operator, admin. */
  run_summary: { params: ReadRun; result: RunSummary };
  /** Lists runs, newest first. Roles: viewer, agent, operator, admin. */
  runs: { params: ListRuns; result: Page<RunSummary> };
  /**
   * Counts pending approvals and unknown actions, in private runs too. It is cheap to poll.
   * Roles: viewer, agent, operator, admin.
   */
  runs_attention: { params: CountAttention; result: RunsAttention };
  /**
   * Stores the next checkpoint in full. Raises `DecisionChanged`. Roles: agent, operator,
   * admin.
   */
  save_checkpoint: { params: SaveCheckpoint; result: Checkpoint };
  /**
   * Stores a record's result for a stage: either an outcome or an error. Roles: agent,
   * operator, admin.
   */
  save_record: { params: SaveRecord; result: SavedRecord };
  /**
   * Stores a step's result, unless it has one. Returns whether another step may start now.
   * Roles: agent, operator, admin.
   */
  save_step: { params: SaveStep; result: boolean };
  /**
   * Sets the policy of an attribute pattern, replacing its last. Topics are weighed again.
   * Roles: operator, admin.
   */
  set_policy: { params: SetPolicy; result: Policy };
  /**
   * Declares the caller's version. A new one starts a new record of its reliability. Roles:
   * agent, operator, admin.
   */
  set_version: { params: SetVersion; result: null };
  /**
   * Waits until the controller has caught up and no task is ready or running. Raises
   * `NotSettled` after `timeout`. Roles: viewer, agent, operator, admin.
   */
  settle: { params: Settle; result: null };
  /**
   * Invalidates the caller's token, if it came from a one-time code. Roles: viewer, operator,
   * admin.
   */
  sign_out: { params: SignOut; result: null };
  /**
   * Sends a value to a run, even one that has not started. It is kept until the run waits.
   * Roles: agent, operator, admin.
   */
  signal: { params: SendSignal; result: null };
  /** Sleeps until `duration` after the first call for this turn. Roles: agent, operator, admin. */
  sleep: { params: Sleep; result: WaitAnswer };
  /**
   * Returns how often a source was right over time, from a sample of its current answers.
   * Roles: viewer, agent, operator, admin.
   */
  source_history: { params: ReadSourceHistory; result: SourceHistory };
  /** Every source that has been weighed, by name. Roles: viewer, agent, operator, admin. */
  sources: { params: ListSources; result: Page<Source> };
  /**
   * Adds to the cost of one of the caller's tasks. It needs no lease: the money is spent.
   * Roles: agent, operator, admin.
   */
  spend: { params: Spend; result: null };
  /** Lists the totals of reported costs, highest first. Roles: viewer, operator, admin. */
  spending: { params: ListSpending; result: Page<Spending> };
  /** Returns the step's stored result, or permission to run it. Roles: agent, operator, admin. */
  start_step: { params: StartStep; result: StepAnswer };
  /**
   * Lists a run's finished steps, in no particular order. Roles: viewer, agent, operator,
   * admin.
   */
  steps: { params: ListSteps; result: Page<Step> };
  /**
   * Lists up to 1,000 runs that are paused or wait for an action's result, longest first.
   * Roles: viewer, agent, operator, admin.
   */
  stopped_runs: { params: ListStoppedRuns; result: Page<RunSummary> };
  /** Returns the board's size and progress. Roles: viewer, agent, operator, admin. */
  summary: { params: ReadSummary; result: BoardSummary };
  /**
   * Blocks every later action to this address, or to anyone at this domain. Roles: agent,
   * operator, admin.
   */
  suppress: { params: Suppress; result: Suppression };
  /**
   * Lists the suppressed recipients, in no particular order. Roles: viewer, agent, operator,
   * admin.
   */
  suppressions: { params: ListSuppressions; result: Page<Suppression> };
  /**
   * Acquires a run's lease, to renew as the kind `run`. Raises `RunBusy` and `Forbidden`.
   * Roles: agent, operator, admin.
   */
  take_run: { params: TakeRun; result: Taken };
  /**
   * Leases the caller's next tasks. Replies as soon as one is ready. Roles: agent, operator,
   * admin.
   */
  take_tasks: { params: TakeTasks; result: Assignments };
  /** Reads one task. Roles: viewer, operator, admin. */
  task: { params: ReadTask; result: TaskInfo };
  /**
   * Lists tasks, oldest first. With `state`, they are sorted by agent first. Roles: viewer,
   * operator, admin.
   */
  tasks: { params: ListTasks; result: Page<TaskInfo> };
  /** Lists tokens, oldest first, including revoked ones. Roles: admin. */
  tokens: { params: ListTokens; result: Page<Token> };
  /**
   * A topic with all its findings. One that nobody has observed has none. Roles: viewer, agent,
   * operator, admin.
   */
  topic: { params: ReadTopic; result: Topic };
  /**
   * Lists a topic's rulings, merges and labels, and their reversals, newest first. Roles:
   * viewer, agent, operator, admin.
   */
  topic_decisions: { params: ListTopicDecisions; result: Page<TopicDecision> };
  /**
   * Lists topics with their two best findings, also those whose values are all rejected. Roles:
   * viewer, agent, operator, admin.
   */
  topics: { params: ListTopics; result: Page<Topic> };
  /**
   * The confidence over time of a topic's leading values. Roles: viewer, agent, operator,
   * admin.
   */
  trends: { params: ReadTrends; result: Trend[] };
  /** Removes an alias. What was written under that name returns to it. Roles: operator, admin. */
  unalias: { params: RemoveAlias; result: null };
  /** Removes a topic's label. Roles: operator, admin. */
  unlabel: { params: RemoveLabel; result: null };
  /** Separates merged wordings again. Roles: operator, admin. */
  unmerge: { params: UnmergeValues; result: Topic };
  /** Makes a muted source's observations count again. Roles: operator, admin. */
  unmute_source: { params: UnmuteSource; result: null };
  /** Removes an address from the suppression list. Roles: operator, admin. */
  unsuppress: { params: Unsuppress; result: null };
  /**
   * Stores the result of verifying an unknown action. Null means that it did not happen. Roles:
   * agent, operator, admin.
   */
  verify_action: { params: VerifyAction; result: Action };
  /** Returns the signal that this turn got, or takes the next. Roles: agent, operator, admin. */
  wait_signal: { params: WaitSignal; result: WaitAnswer };
  /**
   * Waits until the run's revision has changed, or for `wait`, which is capped at a minute.
   * Roles: viewer, agent, operator, admin.
   */
  watch_run: { params: WatchRun; result: null };
  /**
   * Lists the webhooks, oldest first, without their secrets and the paths of their URLs. Roles:
   * operator, admin.
   */
  webhooks: { params: ListWebhooks; result: Page<Webhook> };
  /**
   * Withdraws all of a topic's rulings, so that its evidence decides again. Roles: operator,
   * admin.
   */
  withdraw_ruling: { params: WithdrawRuling; result: null };
}

/** The operations that take an idempotency key. */
export const WRITES: readonly (keyof Operations)[] = [
  "abandon_waits",
  "add_records",
  "add_webhook",
  "advance_clock",
  "alias",
  "ask",
  "ask_approval",
  "audit",
  "await_resolution",
  "begin_action",
  "begin_export",
  "begin_restore",
  "cancel",
  "change_claim",
  "claim",
  "create_token",
  "decide",
  "delete_blobs",
  "delete_run",
  "delete_runs",
  "discard_task",
  "end_action",
  "end_task",
  "end_transfer",
  "feedback",
  "finish_restore",
  "finish_run",
  "forget",
  "fork",
  "grant_run",
  "hand_off",
  "import_observations",
  "improve",
  "judge",
  "label",
  "label_many",
  "leave",
  "make_ruling",
  "merge",
  "mute_source",
  "observe",
  "observe_fields",
  "observe_many",
  "pause",
  "pending_records",
  "put_blob_part",
  "put_blobs",
  "register",
  "release_held_work",
  "release_run",
  "remember",
  "remember_many",
  "remove_agent",
  "remove_policy",
  "remove_webhook",
  "reopen_claim",
  "reset_source",
  "resolve_action",
  "restore_rows",
  "resume",
  "retract",
  "retry_task",
  "revoke_token",
  "rule_out",
  "save_checkpoint",
  "save_record",
  "save_step",
  "set_policy",
  "set_version",
  "signal",
  "sleep",
  "spend",
  "start_step",
  "suppress",
  "take_run",
  "take_tasks",
  "unalias",
  "unlabel",
  "unmerge",
  "unmute_source",
  "unsuppress",
  "verify_action",
  "wait_signal",
  "withdraw_ruling",
];

export type EventType =
  | "action.duplicated"
  | "action.resolved"
  | "action.unknown"
  | "alias.added"
  | "alias.applied"
  | "alias.removed"
  | "approval.decided"
  | "approval.requested"
  | "ask.closed"
  | "ask.opened"
  | "audit.drawn"
  | "breaker.closed"
  | "breaker.opened"
  | "claim.done"
  | "claim.expired"
  | "claim.released"
  | "claim.taken"
  | "conflict.opened"
  | "conflict.resolved"
  | "finding.demoted"
  | "finding.promoted"
  | "label.added"
  | "label.removed"
  | "memory.added"
  | "memory.expired"
  | "memory.folded"
  | "memory.forgotten"
  | "observation.added"
  | "observation.expired"
  | "observation.forgotten"
  | "observation.retracted"
  | "policy.removed"
  | "policy.set"
  | "ruling.challenged"
  | "ruling.made"
  | "ruling.ruled_out"
  | "ruling.withdrawn"
  | "run.cancelled"
  | "run.failed"
  | "run.finished"
  | "run.handoff"
  | "run.paused"
  | "run.resumed"
  | "run.started"
  | "run.waiting"
  | "source.drifted"
  | "source.muted"
  | "source.reset"
  | "source.unmuted"
  | "source.versioned"
  | "task.dead"
  | "task.parked"
  | "timer.fired"
  | "topic.asked"
  | "topic.compared"
  | "topic.merged"
  | "topic.unmerged";

export type ErrorCode =
  | "action_failed"
  | "action_unknown"
  | "already_done"
  | "controller_behind"
  | "cursor_lost"
  | "decision_changed"
  | "forbidden"
  | "handoff_failed"
  | "history_trimmed"
  | "internal_error"
  | "invalid_input"
  | "invariant_broken"
  | "key_reused"
  | "lease_lost"
  | "limit_exceeded"
  | "not_found"
  | "not_settled"
  | "rate_limited"
  | "replay_mismatch"
  | "run_busy"
  | "run_cancelled"
  | "setup_error"
  | "suppressed"
  | "unauthorized"
  | "unavailable"
  | "unknown_operation"
  | "unsupported_format"
  | "version_mismatch"
  | "wrong_state";

/** Stores the waits that a handler has cancelled, for a delivery after a crash or a failure. */
export interface AbandonWaits {
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  id: string;
  lease: string;
  waits: string[];
}

/** Confirms that pushes were consumed, so that the server may send as many more. */
export interface Acknowledge {
  subscription: string;
  /** Default: `1`. */
  count?: number;
}

/** An effect on the outside world, as recorded in a run's ledger. */
export interface Action {
  run: string;
  name: string;
  /** The idempotency key. It is the same for every attempt. */
  key: string;
  state: "running" | "succeeded" | "failed" | "unknown";
  to: string | null;
  once_per: "run" | "board";
  /** The type that its function's result must have, if it declares one. */
  returns: string | null;
  result: unknown;
  attempts: number;
  error: string | null;
  status_code: number | string | null;
  retry_at: string | null;
  /** Two attempts reported success, so the effect may have happened twice. */
  duplicated: boolean;
  /** A person marked it as failed after it had succeeded. It is not attempted again. */
  amended: boolean;
  started: string;
  updated: string;
  /** Its attempts. Only the last 20 failed ones are kept. */
  history: Attempt[];
}

/** Whether an attempt may start, or how the action has ended. */
export interface ActionAnswer {
  /** Set if the run is paused, or if what the caller is waiting for has not happened yet. */
  delay: Delay | null;
  types: string | null;
  hidden: unknown;
  /**
   * `go`: the intent is stored and the attempt may start. `differs`: the action has other
   * `arguments`. `blocked`: `action` is an unknown one that this holder has not called, so no
   * new one starts. Else, the action's state.
   */
  verdict: "go" | "succeeded" | "failed" | "unknown" | "differs" | "blocked" | null;
  /** For `differs`: the stored hashes. If they mean the same, send the request with them. */
  arguments: string | null;
  /** For `failed`: how long until it may be retried. */
  seconds: number | null;
  /** The request's `made`, or its value from before the caller's task was suspended. */
  made: number;
  action: Action | null;
}

/** How many of a run's actions are in each state. */
export interface ActionCounts {
  succeeded: number;
  failed: number;
  unknown: number;
  running: number;
  /** Actions for which two attempts reported success, whatever their state. */
  duplicated: number;
}

/** Makes a subject or an attribute stand for another, in old and new observations. */
export interface AddAlias {
  subject?: string | null;
  /** Give this or `subject`. */
  attribute?: string | null;
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  /** The name that is shown. */
  into: string;
}

/** Gives a topic's right value, to learn from. Unlike a ruling, it does not set the value. */
export interface AddLabel {
  subject: string;
  /** Default: `"value"`. */
  attribute?: string;
  value: unknown;
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  /** Fails unless the topic's label has this `seq`. 0 means that it has none. */
  if_label?: number | null;
}

/** Labels many topics: all of them, or none. */
export interface AddLabels {
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  labels: RightValue[];
  /** Only check them, and return nothing. Default: `false`. */
  dry_run?: boolean;
}

/** Adds the records that are new. A record that the run already has gains the aliases. */
export interface AddRecords {
  run: string;
  /** The lease token that took the run. Without one, a finished run can be replayed. */
  lease?: string | null;
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  records: NewRecord[];
}

/** Starts to send events to an address. The result has the secret that signs them. */
export interface AddWebhook {
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  url: string;
  /** Patterns of event types. Empty means all. */
  types?: string[];
  /** The seq to start after. By default, now. */
  after?: number | null;
}

/** The result of adding records to a run. */
export interface Added {
  added: number;
  /** How many items had an id or alias that the run already had. */
  known: number;
  /** How many of the known items corrected their record's data. */
  updated: number;
  /** The ids of the known items that differ from their record, which kept its data. */
  not_applied: string[];
}

/** For tests: moves the board's clock forward and returns its time. Needs `sandbox.clock`. */
export interface AdvanceClock {
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  seconds: number;
}

/** A registered agent and its status. */
export interface AgentInfo {
  name: string;
  /** The number of processes that take its tasks. With none, its tasks queue. */
  processes: number;
  breaker: "closed" | "open" | "half_open";
  tasks: { [key: string]: number };
  triggers: Trigger[];
  attempts: number;
  rate: number | null;
  max_spend: string | number | null;
  /** The dollars that count against `max_spend` now. */
  spent: number;
}

/** A source's current answer on a topic, beside the board's value and any label. */
export interface Answer {
  /** Its id. */
  observation: string;
  subject: string;
  attribute: string;
  value: unknown;
  /** The value of the topic's best finding. */
  board_value: unknown;
  /** Whether that finding is promoted. */
  promoted: boolean;
  /** The value of the topic's label, or else of its ruling. */
  label: unknown;
  /**
   * Whether it differs from the `label`, or else from the board's value. None if neither tells:
   * in a tie, or where a topic can have several values.
   */
  wrong: boolean | null;
}

/** A run's request for a person's approval. */
export interface Approval {
  run: string;
  name: string;
  details: unknown;
  /** A hash of the details. A decision applies only to these details. */
  digest: string;
  /** `withdrawn`: the run has ended, or its event has asked again with other details. */
  state: "pending" | "approved" | "denied" | "expired" | "withdrawn";
  source: string;
  requested: string;
  expires: string | null;
  decided: string | null;
  decision: Decision | null;
}

/** The decision on an approval request, once there is one. */
export interface ApprovalAnswer {
  /** Set if the run is paused, or if what the caller is waiting for has not happened yet. */
  delay: Delay | null;
  decision: Decision | null;
}

/** Asks agents in turn until the topic is promoted or the budget is spent. */
export interface Ask {
  subject: string;
  attribute: string;
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  /** The topic's question in words, unless it has one. */
  question?: string | null;
  /** Given to each agent that is asked. */
  details?: unknown;
  /** The most agents to ask. By default 5, or `parallel` or the policy's quorum if larger. */
  budget?: number | null;
  /** How many agents to ask at once. Default: `1`. */
  parallel?: number;
  /** The most dollars that the answers may cost. */
  max_spend?: number | null;
  /** After it no more agents are asked, and the topic is returned as it is. */
  timeout?: number | null;
  /** False returns the topic at once, while the asking goes on. Default: `true`. */
  wait?: boolean;
}

/** Returns the decision on these details, or requests one. */
export interface AskApproval {
  run: string;
  /** The lease token that took the run. Without one, a finished run can be replayed. */
  lease?: string | null;
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  name: string;
  details?: unknown;
  timeout?: number | null;
}

export interface Assignment {
  id: string;
  handler: string;
  attempt: number;
  /** Counts deliveries from 1, including those after a wait or a return to the queue. */
  delivery: number;
  chain: string;
  events: Event[];
  /** As `end_task` or `abandon_waits` last gave them. */
  abandoned_waits: string[];
  /** Handlers that the event woke too. None of them is `handler` under a new name. */
  other_handlers: string[];
}

export interface Assignments {
  tasks: Assignment[];
  /** False if the board has no such agent, so no task will arrive. */
  registered: boolean;
  /** The board has dropped `version`, as after a long outage. Call `register` again. */
  outdated: boolean;
}

/** One attempt to perform an action. */
export interface Attempt {
  number: number;
  state: "running" | "succeeded" | "failed" | "unknown";
  source: string;
  started: string;
  /** When it times out. */
  deadline: string;
  ended: string | null;
  error: string | null;
  status_code: number | string | null;
  /** `verify`, or the person who resolved it, if its function did not report the outcome. */
  settled_by: string | null;
  /** Its function reported the outcome after the attempt had been marked unknown. */
  late: boolean;
}

/** An attribute, and the policy that applies to it. */
export interface AttributeSummary {
  name: string;
  topics: number;
  policy: Policy;
  /** Changes with any of the board's policies. Pass it to `set_policy` as `if_revision`. */
  policies_revision: number;
}

/** What is left to label, in the order of the draw. */
export interface AuditQueue {
  topics: BlindTopic[];
  /** How many there are in all. */
  remaining: number;
  /**
   * The policy's, or else the attribute's values if it has few. They are the same for every
   * topic, and so give none away.
   */
  choices: unknown[] | null;
}

/** Wakes the caller's task once an action has changed. Returns whether the task should wait. */
export interface AwaitResolution {
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  run: string;
  name: string;
  /** The action's `updated`, as the caller saw it. */
  updated: string | Date;
  /** The type of result that is needed, if the action has succeeded without one. */
  expected?: string | null;
  /**
   * A retry can tell the outcome, so the task waits only in place of its last failure. Default:
   * `false`.
   */
  may_retry?: boolean;
}

/** Stores the intent of an attempt, if one may start. Raises `Suppressed` and `AlreadyDone`. */
export interface BeginAction {
  run: string;
  /** The lease token that took the run. Without one, a finished run can be replayed. */
  lease?: string | null;
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  name: string;
  /** A random token that identifies the attempt in `end_action`. */
  attempt: string;
  to?: string | null;
  /** The type of its result, for a person who has to resolve it. */
  returns?: string | null;
  /** Without it, an action that another event's task has begun raises `ReplayMismatch`. */
  once_per?: "run" | "board" | null;
  /** Hashes of its arguments, in a form that the caller chooses. */
  arguments?: string | null;
  /** The name that the action had before. */
  was?: string | null;
  /** Default: `false`. */
  idempotent?: boolean;
  /**
   * The caller can verify the action. It gets `unknown` only once every attempt has timed out.
   * Default: `false`.
   */
  verifies?: boolean;
  /** Default: `1`. */
  attempts?: number;
  /**
   * How many of its `attempts` the caller has made. With none left, it gets the final state.
   * Default: `0`.
   */
  made?: number;
  /** Default: `60`. */
  timeout?: number;
  /** The minimum time since the last attempt under the same rate limit. */
  interval?: number | null;
  /** Names a rate limit that all runs share. By default, each run has one for each interval. */
  rate_key?: string | null;
}

/** Takes a snapshot of the board. It cancels any export or restore of it that is in progress. */
export interface BeginExport {
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  transfer: string;
}

/** Starts a restore. The board does not change until `finish_restore`. */
export interface BeginRestore {
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  transfer: string;
  format: number;
  /** Overwrite the board. If false, a board that is not empty is rejected. Default: `false`. */
  replace?: boolean;
}

/** A topic to label. */
export interface BlindTopic {
  subject: string;
  attribute: string;
  question: string | null;
  /** What its sources have answered, in an order that tells nothing. */
  values: unknown[];
}

/** The board as text, with what it has and what it leaves out. */
export interface BoardContext {
  text: string;
  /** An estimate that errs high. */
  tokens: number;
  /** The ids of the topics and memories in the text. */
  citations: string[];
  /** The ids of those that were cut short or left out. After 1,000, it ends in "and N more". */
  omitted: string[];
  /** How many topics and memories in scope are not in the text. */
  left_out: number;
  /** Pass it as `since`. */
  cursor: string;
}

/** A board's size and progress. */
export interface BoardSummary {
  name: string;
  /** The `seq` of the last entry in its log. */
  seq: number;
  /** How many log entries the controller has not processed yet. */
  behind: number;
  /** Its estimated size in Redis. */
  bytes: number;
  /** What the controller has set aside, fails on or waits for, in words. */
  problems: string[];
}

/** A breaker that is holding work back. */
export interface Breaker {
  kind: "failure" | "loop" | "budget" | "spend";
  state: "open" | "half_open";
  agent: string;
  opened: string;
  /** For a failure breaker: when one probe task may run. For a spend breaker: when it closes. */
  until: string | null;
  chain: string | null;
  cycle: string[];
  /** The number of tasks that it holds back. */
  tasks: number;
  why: string;
}

/** Ends a run permanently. Its holder's next call raises `RunCancelled`. */
export interface CancelRun {
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  run: string;
  reason?: string | null;
  /** Fails unless the run is still in this state. `running`, `waiting` and `open` count as one. */
  if_state?: "running" | "waiting" | "open" | "paused" | "failed" | "finished" | "cancelled" | null;
}

/** One step in a line of causes: an agent, and the event that woke it. */
export interface Cause {
  agent: string;
  seq: number;
  type: string | null;
  subject: string | null;
  attribute: string | null;
}

/** Renews, finishes or releases the caller's claim. */
export interface ChangeClaim {
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  key: string;
  id: string;
  change: "renew" | "done" | "release";
  /** Default: `300`. */
  lease?: number;
  result?: unknown;
  /** The rest of a claim that has several keys. */
  other_keys?: string[];
}

/** Lists those of the values that their policies' schemas would refuse. It writes nothing. */
export interface CheckValues {
  values: ValueToCheck[];
}

/** A saved state from which a run can resume. */
export interface Checkpoint {
  run: string;
  version: number;
  time: string;
  /** The last `seq` of the board's log when it was saved. */
  seq: number;
  /** A hash that changes whenever a memory or a promoted finding of the board does. */
  memory_version: string;
  stage: string | null;
  goal: unknown;
  plan: unknown;
  state: unknown;
  decisions: { [key: string]: unknown };
  constraints: unknown;
  pending: unknown;
  /** The names of the invariants that held when it was saved. */
  invariants: string[];
  /** The decisions that this version changed. */
  revisions: Revision[];
}

/** A claim on a key, and its result once it is done. */
export interface ClaimInfo {
  id: string;
  key: string;
  source: string;
  state: "held" | "expired" | "done";
  until: string | null;
  result: unknown;
}

export interface Comparison {
  value: unknown;
  /** The stored verdict on the two wordings, if there is one. */
  same: boolean | null;
}

/** A kind of event. The text filters take `*`. */
export interface Condition {
  type: string;
  namespace?: string | null;
  subject?: string | null;
  attribute?: string | null;
  source?: string | null;
  /** Any of these, matched as findings are. An observation that refutes one does not pass. */
  values?: unknown[];
  min_confidence?: number | null;
}

/** Counts pending approvals and unknown actions, in private runs too. It is cheap to poll. */
export interface CountAttention {
}

/** How many topics are contested. */
export interface CountConflicts {
}

/** Creates a one-time code. Its token has at most the rights and lifetime of the caller's. */
export interface CreateSignInCode {
  /** The name that the browser's rulings are attributed to. Only an admin may name another. */
  name?: string | null;
  /** By default, `viewer` for a viewer and otherwise `operator`. */
  role?: "viewer" | "operator" | null;
  /** Private namespaces that the browser may read too. Only an admin may name any. */
  read?: string[];
}

/** Creates a token. `read` and `write` grant it namespaces beyond its own. */
export interface CreateToken {
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  name: string;
  /** Default: `"agent"`. */
  role?: "viewer" | "agent" | "operator" | "admin";
  /** The boards that it may use. Empty means all. */
  boards?: string[];
  read?: string[];
  write?: string[];
  /** Tokens of one group, such as replicas of a model, share a voice. */
  group?: string | null;
  /**
   * Each source that it writes as through `speaking_as` is a voice of its own. Default:
   * `false`.
   */
  independent_parts?: boolean;
}

/** What a threshold would promote. Only `quality` certifies one. */
export interface CurvePoint {
  threshold: number;
  /** The share of the attribute's topics, estimated from up to 1,000. */
  promoted: number;
  /** The share that is right, of the audits at or above it. */
  precision: number;
  /** Where the true `precision` lies, with 90% confidence. */
  interval: number[];
  audits: number;
}

/** Approves or denies a pending approval. Only an admin may decide on their own request. */
export interface Decide {
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  run: string;
  name: string;
  approved: boolean;
  reason?: string | null;
  value?: unknown;
  /** The approval's `digest` as the person saw it. The call fails if the details have changed. */
  digest?: string | null;
}

/** The answer to an approval request. It is truthy only if the request was approved. */
export interface Decision {
  approved: boolean;
  value: unknown;
  by: string | null;
  reason: string | null;
  expired: boolean;
}

/** Tells the caller to retry once the run's revision has changed, or after `seconds`. */
export interface Delay {
  revision: number;
  seconds: number | null;
}

/** Deletes every blob whose key has this prefix, in the order of their keys. */
export interface DeleteBlobs {
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  namespace: string;
  prefix?: string | null;
}

/** Deletes the board and everything on it. */
export interface DeleteBoard {
}

/** Erases a finished or cancelled run. Suppressions and `once_per` dedup keys are kept. */
export interface DeleteRun {
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  run: string;
}

/**
 * Deletes the runs that ended some time ago, and returns their number. The id of one that had
 * actions, or was cancelled, cannot be entered again.
 */
export interface DeleteRuns {
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  older_than: number;
  /** Only count them. Default: `false`. */
  dry_run?: boolean;
}

/** Discards a task that is not done. Further writes by its worker are rejected. */
export interface DiscardTask {
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  id: string;
  /** Fails unless this is still the task's `updated`. */
  if_updated?: string | Date | null;
}

/** Draws topics at random, for a person to label. Only such labels certify a precision. */
export interface DrawAudit {
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  attribute: string;
  count: number;
}

/** Stores how an attempt ended. It needs no lease, so a late result is recorded too. */
export interface EndAction {
  result?: unknown;
  /** The types of the result's parts, in a form that the caller chooses. `forget` skips it. */
  types?: string | null;
  /** The result's secret parts. Only a caller that may enter the run gets them back. */
  hidden?: unknown;
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  run: string;
  name: string;
  attempt: string;
  state: "succeeded" | "failed" | "unknown";
  error?: string | null;
  status_code?: number | string | null;
  retry_after?: number | null;
}

/**
 * Ends an attempt. `waiting` frees the task until it is woken; `returned` requeues it.
 * `unhandled` says that the worker has no handler for it. It waits for another version.
 */
export interface EndTask {
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  id: string;
  lease: string;
  outcome: "done" | "failed" | "waiting" | "returned" | "unhandled";
  error?: string | null;
  /** For `waiting`: wake it automatically after this long. */
  seconds?: number | null;
  /** For `waiting`: hashes of the waits that the handler cancelled, for its next delivery. */
  abandoned_waits?: string[];
}

/** Deletes a snapshot, or the rows of an abandoned restore. */
export interface EndTransfer {
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  transfer: string;
}

/** Scores the board against right values, and changes nothing. */
export interface Evaluate {
  rows: RightValue[];
}

/** A board, scored against right values. Shares are of all the `topics`, unless they say so. */
export interface Evaluation {
  topics: number;
  /** The board's best value is the right one. */
  right: number;
  promoted: number;
  /** The share of the promotions. None if there are none. */
  promotions_right: number | null;
  /** What a majority vote gets right. A tie counts as a fair draw among its values. */
  majority: number;
  /** What the best source gets right alone. A topic that it did not answer counts as wrong. */
  best_source: number;
  by_threshold: ThresholdScore[];
  /** The source with the most right answers first. */
  by_source: SourceScore[];
  /** How many of the topics have no finding. They count as wrong. */
  unanswered: number;
  /** How many have a ruling, or a label that the board has learned from. They flatter it. */
  labelled: number;
}

/** One change on a board. It also has every field of the record that changed. */
export interface Event {
  /** Its position in the board's log: 1, 2, 3, without gaps. */
  seq: number;
  /** Pass it as `after` to resume after this event. */
  cursor: string;
  type: string;
  time: string;
  /** Who wrote it. Events that the controller derives have no source. */
  source: string | null;
  /** Identifies the root cause. Events and tasks that follow from one cause share it. */
  chain: string;
  id: string | null;
  namespace: string | null;
  subject: string | null;
  attribute: string | null;
  value: unknown;
  confidence: number | null;
  /** The record was erased, and only the event's position in the log remains. */
  erased: boolean;
  [field: string]: unknown;
}

/** A batch of events. */
export interface Events {
  events: Event[];
  /** Pass it as `after` to continue. It also skips the events that the filters excluded. */
  cursor: string;
}

/** Explains why an agent woke, or did not. */
export interface Explain {
  agent: string;
  /** An event's seq. By default, for each trigger, the nearest of the recent events. */
  event?: number | null;
}

/** Why an agent woke, or did not. `str()` gives it as text. */
export interface Explanation {
  agent: string;
  /** The event that was asked about, unless the caller may not read it. */
  event: Event | null;
  /** What holds back all its tasks; and the event's tasks for handlers that are gone. */
  reasons: Reason[];
  triggers: TriggerExplanation[];
}

/** Returns a page of the snapshot's memories and findings that `recall` can find. */
export interface ExportRecallable {
  transfer: string;
  page?: string | null;
}

/** Returns a page of the rows of one part of the snapshot, as base64 pairs. */
export interface ExportRows {
  transfer: string;
  part: string;
  page?: string | null;
}

/** Records whether a hit helped. That ranks it higher or lower for similar queries. */
export interface Feedback {
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  id: string;
  helpful: boolean;
  /** By default, the caller's last query that returned this hit. */
  query?: string | null;
}

/** Returns a task that the caller is running, for a tool that works in another process. */
export interface FindOwnTask {
  /** Of several, prefer those that an event on this subject woke. The deepest is returned. */
  subject?: string | null;
}

/** One value of a topic, with the observations for and against it. */
export interface Finding {
  subject: string;
  attribute: string;
  /** In its first spelling; under a match rule, in its clearest wording. */
  value: unknown;
  /** It stays the same when a clearer wording replaces `value`. */
  id: string;
  confidence: number;
  status: "candidate" | "promoted" | "outranked" | "rejected";
  /** How many independent voices support it. */
  voices: number;
  /** How many have ruled it out. */
  voices_against: number;
  observations_for: number;
  observations_against: number;
  /**
   * The current ones, for and against, oldest first. Where there are very many or they are very
   * large, only some: the two counts above are always complete.
   */
  observations: Observation[];
  /** `observations`, grouped. */
  by_voice: Voice[];
  /** In a set, how many current lists do not have it. */
  left_out: number;
  /** A ruling promoted it. */
  ruled: boolean;
  /** A ruling rejected it. */
  ruled_out: boolean;
  /** The `seq` of that ruling, which may have named another of its wordings. */
  ruling: number | null;
  /** A match rule joined several wordings into it. `unmerge` parts them. */
  matched: boolean;
  /** The ids of the premises of its `observations`. */
  given: string[];
  /** Those that are not promoted. The observations that rest on them do not count. */
  fallen: string[];
}

/** A finding whose status a policy would change. */
export interface FindingChange {
  subject: string;
  attribute: string;
  value: unknown;
  confidence: number;
}

/**
 * Atomically replaces the board with the uploaded rows, and holds its unfinished work. The
 * board's ledger, suppressions and erasures stay in force.
 */
export interface FinishRestore {
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  transfer: string;
  /** Default: `false`. */
  replace?: boolean;
}

/** Ends the run permanently, and releases its lease. */
export interface FinishRun {
  run: string;
  /** The lease token that took the run. Without one, a finished run can be replayed. */
  lease?: string | null;
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  outcome?: unknown;
  lessons?: string[];
}

/** Erases what matches all the filters from every store, with its history. */
export interface Forget {
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  id?: string | null;
  key?: string | null;
  /** Matches wherever it occurs as a whole word or value, in any case. */
  subject?: string | null;
  source?: string | null;
  namespace?: string | null;
  /** Whether to erase what only mentions the subject. By default yes, unless it is very short. */
  mentions?: boolean | null;
  /**
   * Fails if the memory that `id` names was replaced, since its other versions would stay.
   * Default: `false`.
   */
  if_current?: boolean;
  /** If true, change nothing, and return what would be erased. Default: `false`. */
  dry_run?: boolean;
  /**
   * If false, return once the records are erased. Redis's files are rewritten seconds later.
   * Default: `true`.
   */
  wait?: boolean;
}

/** The result of `forget`: how many records were erased or had the subject taken out. */
export interface Forgotten {
  /** Each version counts as one. */
  memories: number;
  observations: number;
  /** Records that frameworks keep in a namespace, such as LangGraph's checkpoints. */
  blobs: number;
  /** Rulings, merges and questions. */
  rulings: number;
  runs: number;
  claims: number;
  suppressions: number;
  tracebacks: number;
  /** Records that only mention a short subject, such as `42`. `mentions=True` erases them too. */
  kept: number;
  /** In a dry run: the first 100 records that would be affected. */
  preview: string[];
  /** Redis's files were rewritten, so the data is off the disk too. */
  rewritten: boolean;
}

/** Creates a run from a checkpoint, with the work done up to then and the whole ledger. */
export interface ForkRun {
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  run: string;
  version: number;
  new_id: string;
}

/** Returns the blobs with these keys, or null for a missing one. A large result is cut short. */
export interface GetBlobs {
  namespace: string;
  keys: string[];
}

/** Returns the promoted value of each attribute `attribute.field` of a subject, by field. */
export interface GetFields {
  subject: string;
  attribute: string;
  at?: number | string | Date | null;
}

/** The promoted value of a topic. */
export interface GetShared {
  subject: string;
  attribute: string;
  at?: number | string | Date | null;
}

/** Lets an agent enter and read a run. The caller must be able to enter it. */
export interface GrantRun {
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  run: string;
  agent: string;
  /** Take back what a grant or a handoff gave. Default: `false`. */
  revoke?: boolean;
}

/** Sends an agent a `run.handoff` event, once. Returns the name of the reply's signal. */
export interface HandOff {
  run: string;
  /** The lease token that took the run. Without one, a finished run can be replayed. */
  lease?: string | null;
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  agent: string;
  fields?: { [key: string]: unknown };
  records?: string[];
  evidence?: unknown[];
}

export interface Health {
  /** What keeps the gateway from taking writes, and how to fix it. Null if it is ready. */
  problem: string | null;
}

/** A run, task, schedule or webhook that waits for an operator after a restore. */
export interface HeldItem {
  kind: "run" | "task" | "schedule" | "webhook";
  /** The id of the run, task or webhook, or the name of the schedule's handler. */
  id: string;
  /** For a webhook, the operator who added it. */
  agent: string;
}

/** How much unfinished work a restore holds, or how much was released. */
export interface HeldWork {
  runs: number;
  tasks: number;
  /** Schedules that have missed a tick. */
  schedules: number;
  /** Events that have not woken their agents yet, as in a batch. Their tasks will be held. */
  events: number;
  webhooks: number;
}

/** Authenticates and selects the board. It must be a websocket's first message. */
export interface Hello {
  /** Not needed if the `Authorization` header has it. */
  token?: string | null;
  /** Default: `"default"`. */
  board?: string;
  /** With an admin's token: act as this agent, with only that agent's rights. */
  name?: string | null;
}

/** A memory or a promoted finding that matches a query. */
export interface Hit {
  id: string;
  key: string | null;
  text: string;
  title: string | null;
  /** Higher is better. Scores are comparable only within one result. */
  score: number;
  kind: "semantic" | "episodic" | "procedural";
  namespace: string;
  /** Who wrote it; for a finding, `controller`. */
  source: string;
  evidence: unknown[];
  thread: string | null;
  observed_at: string;
  /** The memories that led to it, starting from the query's match. Empty for a direct hit. */
  path: Hop[];
  subject: string | null;
  attribute: string | null;
  value: unknown;
  /** Set only for a finding, as are `subject`, `attribute` and `value`. */
  confidence: number | null;
  /** For a finding, all the values that its text gives: several for a set. */
  values: unknown[];
  contested: boolean;
  /** It is a lead: neither promoted nor contested. */
  unconfirmed: boolean;
  /** For a contested finding, the other values, most confident first. */
  rivals: Rival[];
}

/** One step in a hit's path: a memory that mentions `entity`, which links it to the next. */
export interface Hop {
  id: string;
  key: string | null;
  title: string | null;
  entity: string;
  /** The predicate, if the link is an explicit relation. */
  relation: string | null;
}

/** Records other sources' observations, in the namespace `import`. */
export interface ImportObservations {
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  /** A digest of all the rows of the file that these come from. */
  file: string;
  rows: ImportRow[];
}

/** An observation to import on behalf of another source. */
export interface ImportRow {
  subject: string;
  attribute: string;
  value: unknown;
  /** From 0 to 1. */
  confidence?: number | null;
  /** The reasoning. It is stored and shown, but not used to match values. */
  note?: string | null;
  evidence?: unknown[];
  /** Where the knowledge came from. Observations with one origin share a voice. */
  origin?: string | null;
  /** Ids of the observations or memories that this repeats. */
  cites?: string[];
  /** The source has ruled this value out. Default: `false`. */
  refutes?: boolean;
  observed_at?: string | Date | null;
  /** It expires after this long. */
  ttl?: number | null;
  /** The topic's question, in words. The first one that a topic is given stands. */
  question?: string | null;
  /**
   * `abstention`: the source looked and has no answer, and `value` is null. `set`: `value` is
   * the source's whole list of items. Default: `"value"`.
   */
  kind?: "value" | "abstention" | "set";
  source: string;
  /** Sources of one group share a voice. */
  group?: string | null;
  /** The row's permanent dedup key. A row is skipped if the board already has its key. */
  mark: string;
  /**
   * Add the row again from a different file, unless it is still its source's current one.
   * Default: `false`.
   */
  renewable?: boolean;
}

/** The result of an import. */
export interface Imported {
  added: number;
  /** How many rows the board already had. */
  skipped: number;
}

/** Merges duplicates in the namespaces that the caller may change, and updates the index. */
export interface Improve {
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
}

/** The result of `improve`. */
export interface Improved {
  /** How many duplicates were merged into another memory. */
  folded: number;
  /** How many entities two or more memories share. */
  linked: number;
  /** How many feedback votes affect recall. */
  votes: number;
}

/** Stores a judge's verdict on two wordings of an attribute, and merges them if they match. */
export interface Judge {
  subject: string;
  attribute: string;
  /** The judge's version. */
  version?: string | null;
  /** The question that it was given. A verdict is stored for one judge, version and question. */
  question?: string | null;
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  first: unknown;
  second: unknown;
  same: boolean;
}

/** A topic's known right value. Unlike a ruling, it does not set the topic's value. */
export interface Label {
  seq: number;
  time: string;
  subject: string;
  attribute: string;
  value: unknown;
  by: string;
  /** `audit` drew the topic. The label then measures the board, which does not learn from it. */
  is_audit: boolean;
}

/** Reports that a process takes no more tasks. Its waiting `take_tasks` returns. */
export interface Leave {
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  worker: string;
}

/** A server's limits. Each can be set under `[limits]` in its config file. */
export interface Limits {
  name_chars: number;
  subject_chars: number;
  /** The size as JSON of a value, a note, a memory's text, a step's result or a checkpoint. */
  value_bytes: number;
  graph_checkpoint_bytes: number;
  nesting: number;
  /** Items in a list such as evidence or citations, and records in one bulk request. */
  list_items: number;
  topic_findings: number;
  run_steps: number;
  board_bytes: number;
  /** Per token, on one gateway. */
  writes_per_second: number;
  message_bytes: number;
  /** The size of a connection's requests in flight. Above it the gateway stops reading. */
  queued_bytes: number;
  /** Per connection. */
  subscriptions: number;
  authenticate_seconds: number;
}

/** Lists the actions of one run, oldest first, or of all runs, grouped by state and run. */
export interface ListActions {
  /** The `next` of the previous page. */
  page?: string | null;
  /** Default: `200`. */
  limit?: number;
  run?: string | null;
  state?: "running" | "succeeded" | "failed" | "unknown" | null;
}

/** Lists the agents that have stored triggers, by name. */
export interface ListAgents {
  /** The `next` of the previous page. */
  page?: string | null;
  /** Default: `200`. */
  limit?: number;
}

/** Lists the aliases: those of attributes, then those of subjects. */
export interface ListAliases {
  /** The `next` of the previous page. */
  page?: string | null;
  /** Default: `200`. */
  limit?: number;
}

/** A source's current answers, oldest first, each beside the board's value and any label. */
export interface ListAnswers {
  /** The `next` of the previous page. */
  page?: string | null;
  /** Default: `200`. */
  limit?: number;
  source: string;
  /** Only the wrong answers, or only the right ones. */
  wrong?: boolean | null;
}

/** Lists approvals, grouped by state and run. */
export interface ListApprovals {
  /** The `next` of the previous page. */
  page?: string | null;
  /** Default: `200`. */
  limit?: number;
  run?: string | null;
  /** Null lists every state. Default: `"pending"`. */
  state?: "pending" | "approved" | "denied" | "expired" | "withdrawn" | null;
}

/** Lists the attributes that have topics, in no particular order. */
export interface ListAttributes {
  /** The `next` of the previous page. */
  page?: string | null;
  /** Default: `200`. */
  limit?: number;
}

/** Lists blobs in the order of their keys' UTF-8 bytes. `page` may be any key to start after. */
export interface ListBlobs {
  /** The `next` of the previous page. */
  page?: string | null;
  /** Default: `200`. */
  limit?: number;
  namespace: string;
  prefix?: string | null;
  /** Default: `false`. */
  reverse?: boolean;
  /** Default: `false`. */
  keys_only?: boolean;
}

/** Lists the boards that the token may use, sorted by name. */
export interface ListBoards {
  /** The `next` of the previous page. */
  page?: string | null;
  /** Default: `200`. */
  limit?: number;
}

/** Lists the breakers that are not closed. */
export interface ListBreakers {
  /** The `next` of the previous page. */
  page?: string | null;
  /** Default: `200`. */
  limit?: number;
}

/** Lists the checkpoints that a run has kept, oldest first. */
export interface ListCheckpoints {
  /** The `next` of the previous page. */
  page?: string | null;
  /** Default: `200`. */
  limit?: number;
  run: string;
  /** Default: `false`. */
  newest_first?: boolean;
}

/** Lists claims, by key. */
export interface ListClaims {
  /** The `next` of the previous page. */
  page?: string | null;
  /** Default: `200`. */
  limit?: number;
  state?: "held" | "expired" | "done" | null;
  source?: string | null;
}

/** The topics that are contested: newest first, unless `at` or one subject is given. */
export interface ListConflicts {
  /** The `next` of the previous page. */
  page?: string | null;
  /** Default: `200`. */
  limit?: number;
  /** A pattern. */
  subject?: string | null;
  /** A pattern. */
  attribute?: string | null;
  at?: number | string | Date | null;
}

/** Lists the findings that have an observation which rests directly on this one. */
export interface ListDependants {
  /** The `next` of the previous page. */
  page?: string | null;
  /** Default: `200`. */
  limit?: number;
  /** Its id. */
  finding: string;
}

/** Findings of every status, topic by topic, and best first within a topic. */
export interface ListFindings {
  /** The `next` of the previous page. */
  page?: string | null;
  /** Default: `200`. */
  limit?: number;
  /** A pattern. */
  subject?: string | null;
  /** A pattern. */
  attribute?: string | null;
  status?: "candidate" | "promoted" | "outranked" | "rejected" | null;
  /** Only the leader of each topic. Default: `false`. */
  best?: boolean;
  at?: number | string | Date | null;
}

/** Lists the unfinished work that waits for an operator after a restore. */
export interface ListHeldWork {
  /** The `next` of the previous page. */
  page?: string | null;
  /** Default: `200`. */
  limit?: number;
}

/** Lists current memories, oldest first. */
export interface ListMemories {
  /** The `next` of the previous page. */
  page?: string | null;
  /** Default: `200`. */
  limit?: number;
  namespace?: string | null;
  kind?: "semantic" | "episodic" | "procedural" | null;
  key?: string | null;
  source?: string | null;
  thread?: string | null;
  at?: number | string | Date | null;
  /** Also list those that were replaced or merged. Default: `false`. */
  history?: boolean;
}

/** The attributes on most of whose topics the values all differ and yet look alike. */
export interface ListMissingRules {
}

/** Lists observations, oldest first. */
export interface ListObservations {
  /** The `next` of the previous page. */
  page?: string | null;
  /** Default: `200`. */
  limit?: number;
  namespace?: string | null;
  /** A pattern. */
  subject?: string | null;
  /** A pattern. */
  attribute?: string | null;
  source?: string | null;
  at?: number | string | Date | null;
  /** Also list those that were retracted or have expired. Default: `false`. */
  ended?: boolean;
}

/** The board's policies, by pattern. */
export interface ListPolicies {
  /** The `next` of the previous page. */
  page?: string | null;
  /** Default: `200`. */
  limit?: number;
}

/** Lists a run's records, in the order in which they were added. */
export interface ListRecords {
  /** The `next` of the previous page. */
  page?: string | null;
  /** Default: `200`. */
  limit?: number;
  run: string;
}

/** Lists runs, newest first. */
export interface ListRuns {
  /** The `next` of the previous page. */
  page?: string | null;
  /** Default: `200`. */
  limit?: number;
  state?: "running" | "waiting" | "open" | "paused" | "failed" | "finished" | "cancelled" | null;
  /** A pattern. */
  id?: string | null;
}

/** Every source that has been weighed, by name. */
export interface ListSources {
  /** The `next` of the previous page. */
  page?: string | null;
  /** Default: `200`. */
  limit?: number;
}

/** Lists the totals of reported costs, highest first. */
export interface ListSpending {
  /** The `next` of the previous page. */
  page?: string | null;
  /** Default: `200`. */
  limit?: number;
  /** Default: `"agent"`. */
  by?: "agent" | "attribute" | "run" | "chain";
}

/** Lists a run's finished steps, in no particular order. */
export interface ListSteps {
  /** The `next` of the previous page. */
  page?: string | null;
  /** Default: `200`. */
  limit?: number;
  run: string;
}

/** Lists up to 1,000 runs that are paused or wait for an action's result, longest first. */
export interface ListStoppedRuns {
  /** The `next` of the previous page. */
  page?: string | null;
  /** Default: `200`. */
  limit?: number;
}

/** Lists the suppressed recipients, in no particular order. */
export interface ListSuppressions {
  /** The `next` of the previous page. */
  page?: string | null;
  /** Default: `200`. */
  limit?: number;
}

/** Lists tasks, oldest first. With `state`, they are sorted by agent first. */
export interface ListTasks {
  /** The `next` of the previous page. */
  page?: string | null;
  /** Default: `200`. */
  limit?: number;
  state?: "ready" | "running" | "waiting" | "done" | "parked" | "dead" | null;
  agent?: string | null;
}

/** Lists tokens, oldest first, including revoked ones. */
export interface ListTokens {
  /** The `next` of the previous page. */
  page?: string | null;
  /** Default: `200`. */
  limit?: number;
}

/** Lists a topic's rulings, merges and labels, and their reversals, newest first. */
export interface ListTopicDecisions {
  subject: string;
  attribute: string;
  /** The `next` of the previous page. */
  page?: string | null;
  /** Default: `200`. */
  limit?: number;
}

/** Lists topics with their two best findings, also those whose values are all rejected. */
export interface ListTopics {
  /** The `next` of the previous page. */
  page?: string | null;
  /** Default: `200`. */
  limit?: number;
  /** A pattern. */
  subject?: string | null;
  /** A pattern. */
  attribute?: string | null;
  at?: number | string | Date | null;
  /** Only those that are contested, or only those that are not. */
  contested?: boolean | null;
}

/** Lists the webhooks, oldest first, without their secrets and the paths of their URLs. */
export interface ListWebhooks {
  /** The `next` of the previous page. */
  page?: string | null;
  /** Default: `200`. */
  limit?: number;
}

/** Decides a topic: promotes the value whatever the evidence, and updates reliability. */
export interface MakeRuling {
  subject: string;
  attribute: string;
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  value: unknown;
  reason: string;
  /** Fails unless this is still the topic's `version`. */
  if_version?: number | null;
}

/** Records that the caller was shown values. Its later agreement with one is an echo. */
export interface MarkShown {
  /**
   * Act as the source `NAME/speaking_as`. A token's parts share a voice, unless it was created
   * with `independent_parts`.
   */
  speaking_as?: string | null;
  values?: ShownValue[];
}

/** One version of a memory. Replacing it by key creates another, with a new id. */
export interface Memory {
  id: string;
  seq: number;
  /** When it was committed. */
  time: string;
  source: string;
  namespace: string;
  key: string | null;
  version: number;
  kind: "semantic" | "episodic" | "procedural";
  title: string | null;
  text: string;
  entities: string[];
  relations: Relation[];
  evidence: unknown[];
  thread: string | null;
  observed_at: string;
  ttl: number | null;
  /** The ids of its premises. It is recalled only while they are all promoted. */
  given: string[];
  /** One of its premises is not promoted. It is always false in an event. */
  suspended: boolean;
  /** The id of the next version, or of the memory that `improve` merged this one into. */
  replaced_by: string | null;
}

/** The state of a board's search index. */
export interface MemoryStatus {
  /** How many memories are current, in the namespaces that the caller may read. */
  memories: number;
  /** The embedding model in use. Without one, recall uses only text and graph search. */
  model: string | null;
  /** How many memories have no vector yet. */
  unembedded: number;
  /** A sentence that says that the model works, or why there is none and how to get one. */
  note: string;
}

/** Wordings that count as one value on a topic. */
export interface Merge {
  into: unknown;
  values: unknown[];
  by: string;
}

/** Counts several wordings on a topic as one value. */
export interface MergeValues {
  subject: string;
  attribute: string;
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  values: unknown[];
  /** The wording to show. It need not be one of `values`. */
  into: unknown;
  /** Fails unless this is still the topic's `version`. */
  if_version?: number | null;
}

/** A value that does not fit its schema. */
export interface Misfit {
  /** Its position in the request. */
  index: number;
  /** The part that is wrong, such as `value.total`. */
  field: string;
  message: string;
}

/** An attribute whose sources seem to give one answer in many wordings, and have no rule. */
export interface MissingRule {
  attribute: string;
  /** How many of its topics have `needs_rule`. */
  topics: number;
  /** The subject of one of them. */
  subject: string;
}

/** Makes a source's observations, old and new, count for nothing. They are kept. */
export interface MuteSource {
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  source: string;
}

/** A subject or an attribute that stands for another. */
export interface NameAlias {
  subject: string | null;
  /** Exactly one of `subject` and `attribute` is set. */
  attribute: string | null;
  into: string;
  by: string;
  time: string;
}

/** A blob to store. */
export interface NewBlob {
  key: string;
  /** Default: `""`. */
  data?: string;
  /** In place of `data`: the name under which `put_blob_part` stored the bytes. */
  upload?: string | null;
  /** Default: `0`. */
  parts?: number;
  /** Do not overwrite a blob that already has this key. Default: `false`. */
  if_absent?: boolean;
}

/** A memory to store. */
export interface NewMemory {
  text: string;
  /** What it is about. A query or another memory that mentions the title links to it. */
  title?: string | null;
  /** Default: `"semantic"`. */
  kind?: "semantic" | "episodic" | "procedural";
  /** By default, the caller's own. */
  namespace?: string | null;
  /** Writing the same key in this namespace replaces the memory. History keeps the old one. */
  key?: string | null;
  /** Write only if the key is at this version; 0 for a key that is not in use. */
  if_version?: number | null;
  entities?: string[];
  relations?: NewRelation[];
  evidence?: unknown[];
  /** The conversation that it belongs to. */
  thread?: string | null;
  /** Its offset from UTC decides on which day a recall finds it. */
  observed_at?: string | Date | null;
  ttl?: number | null;
  /** Its premises: ids of findings. It is recalled only while they are all promoted. */
  given?: string[];
}

/** An observation to record. */
export interface NewObservation {
  subject: string;
  attribute: string;
  value: unknown;
  /** From 0 to 1. */
  confidence?: number | null;
  /** The reasoning. It is stored and shown, but not used to match values. */
  note?: string | null;
  evidence?: unknown[];
  /** Where the knowledge came from. Observations with one origin share a voice. */
  origin?: string | null;
  /** Ids of the observations or memories that this repeats. */
  cites?: string[];
  /** The source has ruled this value out. Default: `false`. */
  refutes?: boolean;
  observed_at?: string | Date | null;
  /** It expires after this long. */
  ttl?: number | null;
  /** The topic's question, in words. The first one that a topic is given stands. */
  question?: string | null;
  /**
   * `abstention`: the source looked and has no answer, and `value` is null. `set`: `value` is
   * the source's whole list of items. Default: `"value"`.
   */
  kind?: "value" | "abstention" | "set";
  /** Its premises: ids of findings. It counts only while they are all promoted. */
  given?: string[];
  /** By default, the caller's own. */
  namespace?: string | null;
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
}

/** An item to add to a run. Its aliases are other ids of the same item. */
export interface NewRecord {
  id: string;
  aliases?: string[];
  data?: unknown;
  /**
   * Its data may replace that of a record with its id which has passed no stage. Default:
   * `true`.
   */
  may_correct?: boolean;
}

/** A link from one entity to another. It may also be given as a list of three strings. */
export interface NewRelation {
  subject: string;
  predicate: string;
  object: string;
}

/** A token that was just created, with its secret. */
export interface NewToken {
  id: string;
  name: string;
  role: "viewer" | "agent" | "operator" | "admin";
  /** The boards that it may use. Empty means all. */
  boards: string[];
  read: string[];
  write: string[];
  group: string | null;
  created: string;
  revoked: boolean;
  /** Each source that it writes as through `speaking_as` is a voice of its own. */
  independent_parts: boolean;
  /** It cannot be retrieved later. */
  secret: string;
}

/** A webhook that was just added, with its secret. */
export interface NewWebhook {
  id: string;
  /** Its scheme, host and port. The rest often holds a token, and is never shown. */
  url: string;
  /** Patterns of event types. Empty means all. */
  types: string[];
  /** `open`: its breaker is. `held`: since a restore. `disabled`: the receiver answered 410. */
  state: "active" | "retrying" | "open" | "held" | "disabled";
  /** The seq up to which it has sent what it should. */
  after: number;
  /** The number of messages that the receiver has accepted. */
  delivered: number;
  /** Events, of any type, that retention removed before they could be sent. */
  missed: number;
  /** Attempts that have failed in a row. */
  failures: number;
  /** Why the last of them failed. */
  error: string | null;
  retry_at: string | null;
  created: string;
  by: string;
  /** Verifies its signatures. It is shown this once. */
  secret: string;
}

/** One source's statement about a subject's attribute. `observe` describes its fields. */
export interface Observation {
  id: string;
  seq: number;
  /** When it was committed. */
  time: string;
  source: string;
  namespace: string;
  subject: string;
  attribute: string;
  value: unknown;
  /**
   * An abstention's `value` is null. A set's is the list of its items. Under a finding, a set
   * appears as its one `item` that supports the finding, without its note and evidence.
   */
  kind: "value" | "abstention" | "set" | "item";
  question: string | null;
  confidence: number | null;
  note: string | null;
  evidence: unknown[];
  origin: string | null;
  cites: string[];
  /** The ids of its premises. It counts only while they are all promoted. */
  given: string[];
  refutes: boolean;
  /** When it was true, according to its source. Never later than `time`. */
  observed_at: string;
  ttl: number | null;
  ended: "retracted" | "expired" | null;
}

/** Records what the caller has observed. */
export interface Observe {
  subject: string;
  attribute: string;
  value: unknown;
  /** From 0 to 1. */
  confidence?: number | null;
  /** The reasoning. It is stored and shown, but not used to match values. */
  note?: string | null;
  evidence?: unknown[];
  /** Where the knowledge came from. Observations with one origin share a voice. */
  origin?: string | null;
  /** Ids of the observations or memories that this repeats. */
  cites?: string[];
  /** The source has ruled this value out. Default: `false`. */
  refutes?: boolean;
  observed_at?: string | Date | null;
  /** It expires after this long. */
  ttl?: number | null;
  /** The topic's question, in words. The first one that a topic is given stands. */
  question?: string | null;
  /**
   * `abstention`: the source looked and has no answer, and `value` is null. `set`: `value` is
   * the source's whole list of items. Default: `"value"`.
   */
  kind?: "value" | "abstention" | "set";
  /** Its premises: ids of findings. It counts only while they are all promoted. */
  given?: string[];
  /** By default, the caller's own. */
  namespace?: string | null;
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  /**
   * Act as the source `NAME/speaking_as`. A token's parts share a voice, unless it was created
   * with `independent_parts`.
   */
  speaking_as?: string | null;
  in_task?: TaskLease | null;
}

/** Records each field of an object as the attribute `attribute.field`: all of them, or none. */
export interface ObserveFields {
  /**
   * Act as the source `NAME/speaking_as`. A token's parts share a voice, unless it was created
   * with `independent_parts`.
   */
  speaking_as?: string | null;
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  subject: string;
  attribute: string;
  /** A JSON object. The other arguments are those of `observe`, and apply to each field. */
  obj: unknown;
  confidence?: number | null;
  note?: string | null;
  evidence?: unknown[];
  origin?: string | null;
  cites?: string[];
  given?: string[];
  observed_at?: string | Date | null;
  ttl?: number | null;
  namespace?: string | null;
}

/** Records observations in order. All are validated before any is written. */
export interface ObserveMany {
  /**
   * Act as the source `NAME/speaking_as`. A token's parts share a voice, unless it was created
   * with `independent_parts`.
   */
  speaking_as?: string | null;
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  observations: NewObservation[];
}

/** A running task of the caller's, as `in_task` takes it. */
export interface OwnTask {
  id: string;
  lease: string;
}

/** One Redis key of a snapshot, with its type and its number of rows. */
export interface Part {
  name: string;
  kind: "hash" | "zset" | "stream" | "list";
  rows: number;
}

/** Pauses a run before its next step, action or record. */
export interface PauseRun {
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  run: string;
  /** Fails unless the run is still in this state. `running`, `waiting` and `open` count as one. */
  if_state?: "running" | "waiting" | "open" | "paused" | "failed" | "finished" | "cancelled" | null;
}

/** One page of the records that are due for a stage. */
export interface PendingPage {
  /** Set if the run is paused, or if what the caller is waiting for has not happened yet. */
  delay: Delay | null;
  items: StoredRecord[];
  /** Pass it as `after` to get the next page. Null on the last page. */
  after: number | null;
}

/** Declares a stage, and returns the next records that are due for it. */
export interface PendingRecords {
  run: string;
  /** The lease token that took the run. Without one, a finished run can be replayed. */
  lease?: string | null;
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  stage: string;
  where?: { [key: string]: string[] };
  /** Also return those that failed, whatever their retry time. Default: `false`. */
  failed?: boolean;
  /** Default: `0`. */
  after?: number;
}

/** Some answers of one source that follow each other. */
export interface Period {
  start: string;
  end: string;
  answers: number;
  /** By the topic's label or ruling, or else by the board's best value. */
  right: number;
}

/** A finding's confidence and status from one moment on. */
export interface Point {
  seq: number;
  time: string;
  confidence: number;
  status: "candidate" | "promoted" | "outranked" | "rejected";
  voices: number;
}

/** How the topics of an attribute are weighed. */
export interface Policy {
  /** A pattern. Of those that match, the one with the most literal text applies, alone. */
  attribute: string;
  /** Values do not compete: several can be promoted. */
  many: boolean;
  /** Numbers this close to a finding's value count as that value: a number, or such as "1%". */
  tolerance: number | string | null;
  /** The only values that can be promoted. Others are kept, as `rejected`. */
  choices: unknown[] | null;
  /** An observation this many seconds older than the topic's newest has half the weight. */
  half_life: number | null;
  threshold: number;
  /**
   * At least this share of promotions must be right. Audits then set each attribute's
   * `threshold`, which its topics' `policy` shows. Until then it is 1, and nothing is promoted.
   */
  precision: number | null;
  min_voices: number;
  /** Sources that must be among a finding's voices. */
  requires: string[];
  /** When a conflict opens, ask up to this many agents for their opinion. */
  ask: number;
  /**
   * When two values are one finding: a rule, or for objects a rule or tolerance by field.
   * Unset, it is "answer" on a topic that has a question, and otherwise "exact".
   */
  match: "exact" | "text" | "number" | "date" | "boolean" | "answer" | { [key: string]: unknown } | null;
  /** Values that mean "I have no answer". */
  abstain: unknown[];
  /** The question of a topic that was given none. `{subject}` is filled in. */
  question: string | null;
  /** Nothing is promoted until this many voices have answered or abstained, or `within` ends. */
  quorum: number | null;
  /** Seconds after a topic's first answer at which it stops waiting for more. */
  within: number | null;
  /** The agents whose verdicts count. */
  judges: string[] | null;
  schema: { [key: string]: unknown } | null;
}

/** A finding that others rest on. If it was forgotten or has been deleted, it has only an id. */
export interface Premise {
  id: string;
  subject: string | null;
  attribute: string | null;
  value: unknown;
  /** None if no current observation or ruling has its value. */
  status: "candidate" | "promoted" | "outranked" | "rejected" | null;
  given: string[];
  /** Its own premises, as in `Finding`. */
  fallen: string[];
}

export interface PreviewPage {
  /** How many it covers. */
  topics: number;
  promoted: FindingChange[];
  demoted: FindingChange[];
  /** Pass it as `page` for the rest of the board. Null on the last page. */
  next: string | null;
}

/** What `set_policy` would promote and demote. It changes nothing. */
export interface PreviewPolicy {
  /** Default: `false`. */
  many?: boolean;
  /** One of "exact", "text", "number", "date", "boolean", "answer", or rules by field. */
  match?: unknown;
  /** A number, or a percentage such as "1%". */
  tolerance?: number | string | null;
  choices?: unknown[] | null;
  half_life?: number | null;
  /** Default: `0.9`. */
  threshold?: number;
  /** The share of promotions that must be right. Audits then set the threshold. */
  precision?: number | null;
  /** Default: `2`. */
  min_voices?: number;
  requires?: string[];
  /** Default: `0`. */
  ask?: number;
  abstain?: unknown[];
  question?: string | null;
  quorum?: number | null;
  within?: number | null;
  judges?: string[] | null;
  schema?: unknown;
  attribute: string;
  page?: string | null;
}

/** Stores the next part of a large blob. It expires unless `put_blobs` uses it in 10 minutes. */
export interface PutBlobPart {
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  namespace: string;
  /** A unique name for this blob's parts, chosen by the caller. */
  upload: string;
  /** Counted from 0. */
  part: number;
  data: string;
}

/** Stores and deletes blobs atomically. */
export interface PutBlobs {
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  namespace: string;
  blobs?: NewBlob[];
  delete?: string[];
  /** Keys that must exist already. If one does not, the error is `not_found`. */
  needs?: string[];
}

/** What the audits of an attribute show. */
export interface Quality {
  attribute: string;
  /** The policy's `precision`. */
  target: number | null;
  /** The audits show the `target`, with 90% confidence. */
  certified: boolean;
  /** The threshold in force. None while a `target` is not certified: nothing is promoted. */
  threshold: number | null;
  /**
   * The share that is right, of the audits at or above the threshold. Without a threshold, of
   * those above the strictest that is tested. None if there are none.
   */
  precision: number | null;
  /** Where the true `precision` lies, with 90% confidence. */
  interval: number[];
  /** How many drawn topics have a label or a ruling. */
  audits: number;
  /** How many have none yet. To skip the hard ones breaks the certificate. */
  unlabelled: number;
  /** How many more the next test of the `target` takes. 0 if it is certified, or there is none. */
  audits_needed: number;
}

/** Returns the drawn topics that have no label yet, without what the board makes of them. */
export interface ReadAuditQueue {
  attribute: string;
  /** Default: `20`. */
  limit?: number;
}

/** Returns one part of a large blob, or null if the blob has been replaced or deleted. */
export interface ReadBlobPart {
  namespace: string;
  key: string;
  upload: string;
  part: number;
}

/** For a judge: the leading values of a topic that this one may be a wording of. */
export interface ReadComparisons {
  subject: string;
  attribute: string;
  /** The judge's version. */
  version?: string | null;
  /** The question that it was given. A verdict is stored for one judge, version and question. */
  question?: string | null;
  value: unknown;
}

/** Returns conflicts, promoted findings, leads, what is ruled out and memories, as text. */
export interface ReadContext {
  /**
   * Act as the source `NAME/speaking_as`. A token's parts share a voice, unless it was created
   * with `independent_parts`.
   */
  speaking_as?: string | null;
  /** The most tokens that the text may take. */
  budget: number;
  /** A pattern. */
  subject?: string | null;
  /** Only what these words recall, the best matches first. */
  query?: string | null;
  /** The `cursor` of an earlier context: only what has changed since. */
  since?: string | null;
  /** Patterns of the attributes whose values are hidden. */
  blind?: string[];
  /** No model will read it, so its values are not recorded as shown. Default: `false`. */
  peek?: boolean;
}

/** Returns the next events after a cursor. Every filter is a pattern. */
export interface ReadEvents {
  types?: string[];
  /**
   * A cursor or a `seq` to start after, or "oldest" for the oldest event kept. By default, now.
   * If any event after it is gone, even with 0, the error is `cursor_lost`.
   */
  after?: number | string | null;
  namespace?: string | null;
  subject?: string | null;
  attribute?: string | null;
  source?: string | null;
  /** How long to wait if there are none yet. It is capped at a minute. Default: `0`. */
  wait?: number;
}

/** Says what the gateway's `/readyz` says. */
export interface ReadHealth {
}

/** Scores each source on the topics that have a label or a ruling, or on 5,000 of them. */
export interface ReadLabelScores {
}

/** Returns the memory with this key, or null. */
export interface ReadMemory {
  key: string;
  /** By default, the caller's own. */
  namespace?: string | null;
  at?: number | string | Date | null;
}

/** Returns the embedding model in use, and the progress of indexing. */
export interface ReadMemoryStatus {
}

/** Returns what the audits show for each of some thresholds, the highest first. */
export interface ReadPrecisionCurve {
  attribute: string;
}

/** An attribute's audited precision, the threshold in force, and the audits still needed. */
export interface ReadQuality {
  attribute: string;
}

/** Returns a run's counts, computed from its records and its ledger. */
export interface ReadReport {
  run: string;
}

/** Returns a run's state and counts. */
export interface ReadRun {
  run: string;
}

/** Returns a run's owner, its other agents and its private namespaces. */
export interface ReadRunAccess {
  run: string;
}

/** Returns how often a source was right over time, from a sample of its current answers. */
export interface ReadSourceHistory {
  source: string;
}

/** Returns the board's size and progress. */
export interface ReadSummary {
}

/** Reads one task. */
export interface ReadTask {
  id: string;
}

/** A topic with all its findings. One that nobody has observed has none. */
export interface ReadTopic {
  subject: string;
  attribute: string;
  at?: number | string | Date | null;
}

/** The confidence over time of a topic's leading values. */
export interface ReadTrends {
  subject: string;
  attribute: string;
  /** The most points to return. A longer history is sampled evenly. Default: `200`. */
  points?: number;
}

/** One thing that an agent waits for, or that became of an event. */
export interface Reason {
  code: "no_triggers" | "no_worker" | "failure_breaker" | "spend_breaker" | "rate" | "controller_behind" | "never_fires" | "no_event" | "schedule" | "filter" | "before_start" | "erased" | "private" | "quiet" | "addressed" | "own_write" | "alert" | "set_aside" | "batch" | "join" | "replaced" | "no_task" | "queued" | "backoff" | "running" | "serial" | "suspended" | "held" | "no_handler" | "loop_breaker" | "budget_breaker" | "dead" | "dropped" | "discarded" | "done";
  /** A sentence or two for people. */
  text: string;
  /** The id of the task concerned. */
  task: string | null;
}

/** Returns the `k` memories and findings that best match a query, best first. */
export interface Recall {
  query: string;
  /** Default: `10`. */
  k?: number;
  /** The kind of search. `auto` combines all that are available. Default: `"auto"`. */
  mode?: "auto" | "text" | "vector" | "graph";
  kind?: "semantic" | "episodic" | "procedural" | null;
  /** Findings are in `shared`. */
  namespace?: string | null;
  at?: number | string | Date | null;
  /** The zone of the days in the query: a name or an offset. By default, UTC. */
  tz?: string | null;
  /** Also find leads: topics that are neither promoted nor contested. Default: `false`. */
  unconfirmed?: boolean;
}

/** A memory or a finding, with the data that a search index needs. */
export interface Recallable {
  hit: Hit;
  entry: { [key: string]: unknown };
  vector: string | null;
  votes: string[];
}

/** Stores the caller's triggers. Its earlier ones last while a process has them. */
export interface RegisterAgent {
  triggers: Trigger[];
  /** Default: `5`. */
  attempts?: number;
  /** The limit on tasks started per second, across all its processes. */
  rate?: number | null;
  /** The wait after a task's first failure. It doubles with each further one. */
  backoff?: number | null;
  /** Its breaker opens when this many distinct tasks fail in a row. */
  max_failures?: number | null;
  cooldown?: number | null;
  /** Its tasks wait once they have cost this much: such as "20/day", or dollars in all. */
  max_spend?: string | number | null;
  /** For a handler that answers questions: what it expects an answer to cost. */
  costs?: { [key: string]: number };
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  /** Whether to return the registration. Otherwise the result is null. Default: `false`. */
  describe?: boolean;
}

export interface Registration {
  /** Pass it to `take_tasks`. Processes with the same triggers and settings have the same. */
  version: string;
  /** Sentences about triggers that can never fire. */
  warnings: string[];
}

/** A link from one entity to another, such as ("checkout", "uses", "pool"). */
export interface Relation {
  subject: string;
  predicate: string;
  object: string;
}

/** Lets all the work that a restore holds go on. */
export interface ReleaseHeldWork {
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
}

/** Releases the run's lease. Actions that are still in progress become unknown. */
export interface ReleaseRun {
  run: string;
  /** The lease token that took the run. Without one, a finished run can be replayed. */
  lease?: string | null;
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  /**
   * `done` ends the run together with its task. The next caller to take it reopens it. Default:
   * `"open"`.
   */
  how?: "open" | "waiting" | "failed" | "done";
  error?: string | null;
}

/** Stores a memory. */
export interface Remember {
  text: string;
  /** What it is about. A query or another memory that mentions the title links to it. */
  title?: string | null;
  /** Default: `"semantic"`. */
  kind?: "semantic" | "episodic" | "procedural";
  /** By default, the caller's own. */
  namespace?: string | null;
  /** Writing the same key in this namespace replaces the memory. History keeps the old one. */
  key?: string | null;
  /** Write only if the key is at this version; 0 for a key that is not in use. */
  if_version?: number | null;
  entities?: string[];
  relations?: NewRelation[];
  evidence?: unknown[];
  /** The conversation that it belongs to. */
  thread?: string | null;
  /** Its offset from UTC decides on which day a recall finds it. */
  observed_at?: string | Date | null;
  ttl?: number | null;
  /** Its premises: ids of findings. It is recalled only while they are all promoted. */
  given?: string[];
  /**
   * Act as the source `NAME/speaking_as`. A token's parts share a voice, unless it was created
   * with `independent_parts`.
   */
  speaking_as?: string | null;
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
}

/** Stores memories in order, atomically. */
export interface RememberMany {
  /**
   * Act as the source `NAME/speaking_as`. A token's parts share a voice, unless it was created
   * with `independent_parts`.
   */
  speaking_as?: string | null;
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  memories: NewMemory[];
}

/** Removes an agent's triggers, and discards its unfinished tasks. */
export interface RemoveAgent {
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  name: string;
}

/** Removes an alias. What was written under that name returns to it. */
export interface RemoveAlias {
  subject?: string | null;
  /** Give this or `subject`. */
  attribute?: string | null;
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  /** Fails unless the name is still an alias of this one. */
  if_into?: string | null;
}

/** Removes a topic's label. */
export interface RemoveLabel {
  subject: string;
  attribute: string;
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  /** Fails unless the topic's label has this `seq`. 0 means that it has none. */
  if_label?: number | null;
}

/** Removes the policy of an attribute pattern. Topics are weighed again. */
export interface RemovePolicy {
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  attribute: string;
}

/** Removes a webhook. What it has not sent yet is never sent. */
export interface RemoveWebhook {
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  id: string;
}

/** Extends leases, and returns for each whether the caller still held it. */
export interface Renew {
  leases: Renewal[];
}

export interface Renewal {
  kind: "task" | "worker" | "run";
  id: string;
  token: string;
  seconds: number;
}

/** Frees keys that are done, and drops their results. For who did them, or an operator. */
export interface ReopenClaim {
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  keys: string[];
  /** Only if they were done under this claim. */
  id?: string | null;
}

/** A run's counts. `records` is `processed` plus `remaining`. `str()` formats it as text. */
export interface Report {
  run: string;
  state: "running" | "waiting" | "open" | "paused" | "failed" | "finished" | "cancelled";
  /** The main counts in one line. */
  summary: string;
  records: number;
  /** Records that are due for no further stage, including those that failed. */
  processed: number;
  failed: number;
  remaining: number;
  /** How many records have each outcome, at any stage. */
  outcomes: { [key: string]: number };
  stages: StageCount[];
  actions: ActionCounts;
}

/** Starts a new record of a source's reliability. Its old one still weighs its old answers. */
export interface ResetSource {
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  source: string;
}

/** Records how an unknown action ended, or marks a succeeded one as failed. */
export interface ResolveAction {
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  run: string;
  name: string;
  succeeded: boolean;
  result?: unknown;
  reason?: string | null;
  /** Fails unless this is still the action's `updated`. */
  if_updated?: string | Date | null;
}

/** Uploads the next rows of one part. */
export interface RestoreRows {
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  transfer: string;
  part: string;
  kind: "hash" | "zset" | "stream" | "list";
  rows: [string, string][];
}

/** Resumes a paused run. */
export interface ResumeRun {
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  run: string;
  /** Fails unless the run is still in this state. `running`, `waiting` and `open` count as one. */
  if_state?: "running" | "waiting" | "open" | "paused" | "failed" | "finished" | "cancelled" | null;
}

/** Withdraws an observation: the caller's own, or any for an operator. History keeps it. */
export interface Retract {
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  id: string;
}

/** Makes a dead, parked or backed-off task ready, with new attempts and a new budget. */
export interface RetryTask {
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  id: string;
  /** Fails unless this is still the task's `updated`. */
  if_updated?: string | Date | null;
}

/** A committed decision that was changed on purpose. */
export interface Revision {
  decision: string;
  was: unknown;
  reason: string;
}

/** Revokes the token with this id, or all with this name, and closes their connections. */
export interface RevokeToken {
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  token: string;
}

/** The known right value of a topic. */
export interface RightValue {
  subject: string;
  /** Default: `"value"`. */
  attribute?: string;
  value: unknown;
}

/** One of the competing values of a contested topic. */
export interface Rival {
  value: unknown;
  confidence: number;
  status: string;
  voices: number;
}

/** Rejects a value whatever the evidence. The topic's other values compete without it. */
export interface RuleOut {
  subject: string;
  attribute: string;
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  value: unknown;
  reason: string;
  /** Fails unless this is still the topic's `version`. */
  if_version?: number | null;
}

/** A person's decision on a topic. It is active until it is withdrawn. */
export interface Ruling {
  seq: number;
  time: string;
  subject: string;
  attribute: string;
  value: unknown;
  reason: string;
  by: string;
  /** How many current observations, made after the ruling, go against it. */
  challenges: number;
  /** It rejects the value, where others promote theirs. */
  rules_out: boolean;
}

/** Who may enter and read a run. */
export interface RunAccess {
  run: string;
  /** Its first agent. While it has none, any agent may enter it. */
  owner: string | null;
  /** The other agents that may enter it: by a trigger, a handoff or a grant. */
  members: string[];
  /** The private namespaces that it derives from. If there are none, anyone may read it. */
  private: string[];
}

/** A run's state and counts, which anyone on the board can read. */
export interface RunSummary {
  id: string;
  /** `open`: nobody holds it, and it has not finished. A `failed` run can be entered again. */
  state: "running" | "waiting" | "open" | "paused" | "failed" | "finished" | "cancelled";
  /** Who holds it, or held it last. */
  source: string;
  held: boolean;
  started: string;
  updated: string;
  /** The task that holds it, or held it last. */
  task: string | null;
  waiting_for: string | null;
  /** The stage of its last checkpoint. */
  stage: string | null;
  /** The version of its last checkpoint, or 0 before the first. */
  version: number;
  steps: number;
  records: number;
  actions: number;
  forked_from: string | null;
  /** Why it failed, or was cancelled. */
  error: string | null;
  outcome: unknown;
  lessons: string[];
  steps_expired: boolean;
}

/** How many approvals and actions are waiting for a person. */
export interface RunsAttention {
  pending_approvals: number;
  unknown_actions: number;
  /** Paused, or waiting for an action's result. */
  stopped_runs: number;
}

/** Stores the next checkpoint in full. Raises `DecisionChanged`. */
export interface SaveCheckpoint {
  stage?: string | null;
  goal?: unknown;
  plan?: unknown;
  state?: unknown;
  decisions?: { [key: string]: unknown };
  constraints?: unknown;
  pending?: unknown;
  invariants?: string[];
  run: string;
  /** The lease token that took the run. Without one, a finished run can be replayed. */
  lease?: string | null;
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  version: number;
  /** The committed decisions that it may change, each with the reason. */
  revise?: { [key: string]: string };
}

/** Stores a record's result for a stage: either an outcome or an error. */
export interface SaveRecord {
  run: string;
  /** The lease token that took the run. Without one, a finished run can be replayed. */
  lease?: string | null;
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  id: string;
  stage: string;
  /** Default: `1`. */
  attempt?: number;
  outcome?: string | null;
  result?: unknown;
  evidence?: unknown[];
  error?: string | null;
  retry_after?: number | null;
}

/** Stores a step's result, unless it has one. Returns whether another step may start now. */
export interface SaveStep {
  run: string;
  /** The lease token that took the run. Without one, a finished run can be replayed. */
  lease?: string | null;
  result?: unknown;
  /** The types of the result's parts, in a form that the caller chooses. `forget` skips it. */
  types?: string | null;
  /** The result's secret parts. Only a caller that may enter the run gets them back. */
  hidden?: unknown;
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  name: string;
  /** Hashes of its arguments, in a form that the caller chooses. */
  arguments?: string | null;
}

/** The stored result of the stage, and whether the run is paused. */
export interface SavedRecord {
  stage: StageResult;
  paused: boolean;
}

export interface Schedule {
  interval?: number | null;
  cron?: string | null;
  /** Default: `"UTC"`. */
  tz?: string;
}

/** Sends a value to a run, even one that has not started. It is kept until the run waits. */
export interface SendSignal {
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  run: string;
  name: string;
  value?: unknown;
}

/** Sets the policy of an attribute pattern, replacing its last. Topics are weighed again. */
export interface SetPolicy {
  /** Default: `false`. */
  many?: boolean;
  /** One of "exact", "text", "number", "date", "boolean", "answer", or rules by field. */
  match?: unknown;
  /** A number, or a percentage such as "1%". */
  tolerance?: number | string | null;
  choices?: unknown[] | null;
  half_life?: number | null;
  /** Default: `0.9`. */
  threshold?: number;
  /** The share of promotions that must be right. Audits then set the threshold. */
  precision?: number | null;
  /** Default: `2`. */
  min_voices?: number;
  requires?: string[];
  /** Default: `0`. */
  ask?: number;
  abstain?: unknown[];
  question?: string | null;
  quorum?: number | null;
  within?: number | null;
  judges?: string[] | null;
  schema?: unknown;
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  attribute: string;
  /** If false, what it changes on the topics that there are wakes no agent. Default: `true`. */
  wake?: boolean;
  /** Fails unless this is still the `policies_revision` that `attributes` gave. */
  if_revision?: number | null;
}

/** Declares the caller's version. A new one starts a new record of its reliability. */
export interface SetVersion {
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  version: string;
}

/**
 * Waits until the controller has caught up and no task is ready or running. Raises `NotSettled`
 * after `timeout`.
 */
export interface Settle {
  /** Default: `30`. */
  timeout?: number;
  /** If false, wait only for the controller. Default: `true`. */
  tasks?: boolean;
}

export interface Shared {
  found: boolean;
  /** Under a `many` policy, a list. */
  value: unknown;
}

/** A value of a topic that was put before a model. */
export interface ShownValue {
  subject: string;
  attribute: string;
  value: unknown;
  /** It was shown as ruled out. Default: `false`. */
  refutes?: boolean;
}

/** A one-time code for signing in to the console. */
export interface SignInCode {
  /** `POST /console/sign-in` exchanges it, once, for a token. */
  code: string;
  expires: string;
}

/** Invalidates the caller's token, if it came from a one-time code. */
export interface SignOut {
}

/** Sleeps until `duration` after the first call for this turn. */
export interface Sleep {
  run: string;
  /** The lease token that took the run. Without one, a finished run can be replayed. */
  lease?: string | null;
  name: string;
  /** Counts the calls with this name, from 1. Each event's task counts for itself. Default: `1`. */
  turn?: number;
  /** Identifies one of the caller's concurrent branches. */
  branch?: string | null;
  /** Counts that branch's calls with this name. By default, `turn`. */
  branch_turn?: number | null;
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  duration: number;
}

/** A copy of a board at one `seq`, taken for an export. */
export interface Snapshot {
  /** The version of the board's storage format. */
  format: number;
  seq: number;
  parts: Part[];
}

/** What a board has learned about one source. */
export interface Source {
  name: string;
  /** The estimated chance that one of its observations is right. */
  reliability: number;
  /** How many of its observations could be checked, against other sources or a ruling. */
  checked: number;
  /** How many of those are thought right. */
  right: number;
  /** Sources whose mistakes it shares too often for chance. They count as one voice. */
  copies: string[];
  /** Its observations count for nothing. */
  muted: boolean;
  /** The version that it last declared. The figures are those of this version. */
  version: string | null;
  /** Its reliability before its record restarted: after drift, a reset or a new version. */
  earlier: number | null;
}

/** A source's answers over time. */
export interface SourceHistory {
  periods: Period[];
  /** When its present record began, unless that is its first, or the log no longer tells. */
  restarted: string | null;
  restarted_by: "drift" | "reset" | "version" | null;
}

/** How one source does alone. */
export interface SourceScore {
  source: string;
  answered: number;
  /** The share of its answers. */
  right: number;
}

/** Adds to the cost of one of the caller's tasks. It needs no lease: the money is spent. */
export interface Spend {
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  task: string;
  /** Default: `0`. */
  usd?: number;
  /** Default: `0`. */
  tokens?: number;
  /** The run that the cost also counts towards. */
  run?: string | null;
}

/** What the tasks of one agent, attribute, run or chain have cost. */
export interface Spending {
  name: string;
  usd: number;
  tokens: number;
  /** How many tasks reported a cost. */
  tasks: number;
  /** For an attribute: its promotions since its first reported cost. */
  promotions: number | null;
  /** For an attribute that has promotions: what one has cost on average. */
  usd_per_promotion: number | null;
}

/** The counts of one stage. `entered` is the sum of the outcomes, `failed` and `remaining`. */
export interface StageCount {
  name: string;
  where: { [key: string]: string[] };
  entered: number;
  outcomes: { [key: string]: number };
  failed: number;
  remaining: number;
}

/** The result of one stage for one record: an `outcome`, or an `error`. */
export interface StageResult {
  outcome: string | null;
  result: unknown;
  evidence: unknown[];
  error: string | null;
  retry_at: string | null;
  attempts: number;
  time: string;
}

/** Returns the step's stored result, or permission to run it. */
export interface StartStep {
  run: string;
  /** The lease token that took the run. Without one, a finished run can be replayed. */
  lease?: string | null;
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  name: string;
}

/** A finished step of a run, with its stored result. */
export interface Step {
  name: string;
  result: unknown;
  /** The types of the result's parts, from which its holder rebuilds it. */
  types: string | null;
  /** The result has secret parts, which only `start_step` returns. */
  has_hidden: boolean;
  /** Hashes of its arguments. */
  arguments: string | null;
  /** `forget` has changed its result, so it cannot be replayed. */
  erased: boolean;
}

/** If `done`, the step's stored result. Otherwise the caller may run it, unless delayed. */
export interface StepAnswer {
  /** Set if the run is paused, or if what the caller is waiting for has not happened yet. */
  delay: Delay | null;
  types: string | null;
  hidden: unknown;
  done: boolean;
  result: unknown;
  /** The hashes that it was saved with. The caller must not replay it for other arguments. */
  arguments: string | null;
}

/** Bytes stored under a key. */
export interface StoredBlob {
  key: string;
  data: string;
  /** Set for a large blob. Read its bytes with `blob_part`. */
  upload: string | null;
  parts: number;
}

/** One item of a run's work. */
export interface StoredRecord {
  id: string;
  aliases: string[];
  /** The item as it was added. */
  data: unknown;
  stages: { [key: string]: StageResult };
  /** `forget` has changed its data, so it is due for no stage. */
  erased: boolean;
}

/** A page of a part's rows, each a field and its value in base64. */
export interface StoredRows {
  items: [string, string][];
  /** Pass it as `page` to get the next page. Null on the last page. */
  next: string | null;
}

/**
 * Starts to push `events` notifications, with `subscription`, `events` and `cursor`. The result
 * has the starting cursor. A subscription that fails gets an `ended` notification with
 * `subscription` and `error`.
 */
export interface Subscribe {
  types?: string[];
  /**
   * A cursor or a `seq` to start after, or "oldest" for the oldest event kept. By default, now.
   * If any event after it is gone, even with 0, the error is `cursor_lost`.
   */
  after?: number | string | null;
  namespace?: string | null;
  subject?: string | null;
  attribute?: string | null;
  source?: string | null;
  /** An id that the client chooses. It must be unique on the connection. */
  subscription: string;
  /** No more pushes come while this many are unacknowledged. Default: `2`. */
  window?: number;
}

/** Blocks every later action to this address, or to anyone at this domain. */
export interface Suppress {
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  address: string;
  reason?: string | null;
}

/** A recipient that no action of any run may be sent to. */
export interface Suppression {
  /** The hash of the address, which is what recipients are matched against. */
  id: string;
  /** Null once the address has been erased. The hash still matches. */
  address: string | null;
  reason: string | null;
  by: string;
  time: string;
}

/** Claims the first of the keys that is free and not done. */
export interface TakeClaim {
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  keys: string[];
  /** Default: `300`. */
  lease?: number;
  /**
   * The keys are file paths: they are normalised, and a folder excludes what is under it.
   * Default: `false`.
   */
  paths?: boolean;
  /** Claim all the keys under one id, or none. Default: `false`. */
  all?: boolean;
}

/** Acquires a run's lease, to renew as the kind `run`. Raises `RunBusy` and `Forbidden`. */
export interface TakeRun {
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  run: string;
  /** A random token that the caller chooses. */
  lease: string;
  /** Default: `30`. */
  seconds?: number;
  keep_checkpoints?: number | null;
  keep_seconds?: number | null;
  /** Default: `true`. */
  create?: boolean;
  /**
   * With `in_task`: the task's trigger names the run, which may then be another agent's.
   * Default: `true`.
   */
  by_trigger?: boolean;
}

/** Leases the caller's next tasks. Replies as soon as one is ready. */
export interface TakeTasks {
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  /** Identifies the calling process for its whole life. */
  worker: string;
  /** A new token for each request. It identifies the leases of the tasks in the reply. */
  lease: string;
  /** The length of those leases. Default: `30`. */
  seconds?: number;
  /** The maximum number of tasks. 0 only reports that the process is alive. Default: `1`. */
  most?: number;
  /** How long to wait for a task. Capped at 60 seconds. Default: `30`. */
  wait?: number;
  /**
   * From `register`. The worker gets only tasks of that version's triggers. By default, the
   * version that is newest at the worker's first call.
   */
  version?: string | null;
}

/** The state of a run when the caller tried to take it. */
export interface Taken {
  state: "taken" | "finished" | "absent";
  resumed: boolean;
  steps: number;
  last: Checkpoint | null;
  memory_version: string;
  /** The last `seq` of the board's log. */
  seq: number;
}

/** One unit of work for an agent, created when a trigger matches. */
export interface TaskInfo {
  id: string;
  agent: string;
  handler: string;
  state: "ready" | "running" | "waiting" | "done" | "parked" | "dead";
  /** A sentence that explains the state, if it needs explaining. */
  reason: string | null;
  priority: number;
  /** The number of the current or last attempt; 0 before the first. */
  attempt: number;
  chain: string;
  /** Its position in its line of causes, from 1. */
  depth: number;
  /** The seqs of the events that triggered it. */
  seqs: number[];
  /** The last of those events, unless it was trimmed or the caller may not read it. */
  event: Event | null;
  /** The breaker that parked it. */
  breaker: "loop" | "budget" | "spend" | null;
  /** For a parked task: its line of causes, ending with itself. */
  line: Cause[];
  /** For a task parked in a loop: the agents in the cycle, with the first repeated last. */
  cycle: string[];
  /** The traceback of its last failure. */
  error: string | null;
  /** What it has reported with `Task.spend`, in all its attempts. */
  usd: number;
  tokens: number;
  created: string;
  updated: string;
  /** When it is retried automatically. */
  due: string | null;
}

/** Identifies the task that makes a write, and the lease that the caller holds on it. */
export interface TaskLease {
  id: string;
  lease: string;
}

/** What a policy's `threshold` would promote. */
export interface ThresholdScore {
  threshold: number;
  promoted: number;
  promotions_right: number | null;
}

/** A token's name, role and grants. Its secret is never stored. */
export interface Token {
  id: string;
  name: string;
  role: "viewer" | "agent" | "operator" | "admin";
  /** The boards that it may use. Empty means all. */
  boards: string[];
  read: string[];
  write: string[];
  group: string | null;
  created: string;
  revoked: boolean;
  /** Each source that it writes as through `speaking_as` is a voice of its own. */
  independent_parts: boolean;
}

/** A subject's attribute, with all its findings. */
export interface Topic {
  subject: string;
  attribute: string;
  /** Its question in words: the first that was given. */
  question: string | null;
  /** Best first. Losers are kept. */
  findings: Finding[];
  /** The current observations that give no answer. Where there are very many, only some. */
  abstentions: Observation[];
  /** Set while the policy's `quorum` or `within` keeps anything from being promoted. */
  waiting: Wait | null;
  /**
   * Its values all differ, yet look like wordings of one answer. No source's reliability is
   * changed by them. A question, or a policy's `match`, would settle it.
   */
  needs_rule: boolean;
  /** How many sources have given a whole list. With any, the topic is a set. */
  lists: number;
  /** Sources disagree and nothing is promoted, or later evidence goes against a ruling. */
  contested: boolean;
  /** Pairs of values that look like wordings of one thing. A suggestion: see `merge`. */
  similar: unknown[][];
  /**
   * What its findings rest on, nearest first: up to 10 levels, and 10 on each. Only `topic`
   * gives them.
   */
  premises: Premise[];
  /**
   * Separate topics whose names look like its own. A suggestion: see `alias`. Only `topic`
   * fills it in.
   */
  similar_topics: TopicName[];
  /** The topic's state, and what a promotion still needs, in words. */
  why: string;
  /** The last active ruling for a value. */
  ruling: Ruling | null;
  /** All that are active, for and against values, oldest first. */
  rulings: Ruling[];
  label: Label | null;
  /** The muted sources among those of its findings' observations. They are no voices. */
  muted: string[];
  merges: Merge[];
  policy: Policy;
  /** The `seq` of its last change. Pass it to `make_ruling` as `if_version`. */
  version: number;
  updated: string | null;
  /** The findings in `shared`: at most one, unless it is a set or the policy says `many`. */
  promoted: Finding[];
}

/** Something that an operator or a judge has done to a topic. */
export interface TopicDecision {
  seq: number;
  time: string;
  kind: "rule" | "rule_out" | "withdraw" | "merge" | "unmerge" | "label" | "unlabel";
  by: string;
  /** What was ruled on or labelled, or the wording that a merge shows. */
  value: unknown;
  /** What was merged or parted. */
  values: unknown[];
  reason: string | null;
}

/** A subject and an attribute. */
export interface TopicName {
  subject: string;
  attribute: string;
}

/** One value's confidence over time. */
export interface Trend {
  value: unknown;
  points: Point[];
}

/** One condition, a join of several on the subject, or a schedule. */
export interface Trigger {
  /** Tells the agent's process which of its functions to run. */
  handler: string;
  conditions?: Condition[];
  schedule?: Schedule | null;
  /** Default: `0`. */
  priority?: number;
  batch?: number | null;
  within?: number | null;
  /** Default: `false`. */
  latest_only?: boolean;
  serial?: "subject" | "topic" | "all" | null;
  /** Default: `3`. */
  max_rounds?: number;
  /** Default: `false`. */
  own_writes?: boolean;
  /** A task is dropped if its finding is demoted before it starts. Default: `false`. */
  while_promoted?: boolean;
}

/** What one trigger made of an event. */
export interface TriggerExplanation {
  trigger: Trigger;
  /** The event's seq. Unless one was given, the newest that matched, or else the nearest miss. */
  event: number | null;
  reasons: Reason[];
}

/** Separates merged wordings again. */
export interface UnmergeValues {
  subject: string;
  attribute: string;
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  /** By default, all that are merged on the topic. */
  values?: unknown[];
  /** Fails unless this is still the topic's `version`. */
  if_version?: number | null;
}

/** Makes a muted source's observations count again. */
export interface UnmuteSource {
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  source: string;
}

/** Ends a subscription. */
export interface Unsubscribe {
  subscription: string;
}

/** Removes an address from the suppression list. */
export interface Unsuppress {
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  address: string;
}

/** A value that might be observed. */
export interface ValueToCheck {
  attribute: string;
  value: unknown;
  /** Default: `"value"`. */
  kind?: "value" | "abstention" | "set";
}

/** Stores the result of verifying an unknown action. Null means that it did not happen. */
export interface VerifyAction {
  run: string;
  /** The lease token that took the run. Without one, a finished run can be replayed. */
  lease?: string | null;
  result?: unknown;
  /** The types of the result's parts, in a form that the caller chooses. `forget` skips it. */
  types?: string | null;
  /** The result's secret parts. Only a caller that may enter the run gets them back. */
  hidden?: unknown;
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  name: string;
}

/** One independent piece of support for a finding, or of opposition to it. */
export interface Voice {
  sources: string[];
  /** Ids of its observations in `Finding.observations`, echoes included. */
  observations: string[];
  /** Those that only repeat another, and add no weight. */
  echoes: string[];
  /** Why several observations count as one. */
  shared: ("origin" | "group" | "cites" | "restates" | "copying")[];
  refutes: boolean;
}

/** How far a topic is from its quorum. */
export interface Wait {
  /** How many voices have answered or abstained. */
  answered: number;
  /** When the policy's `within` ends. */
  until: string | null;
}

/** The result of a wait: the signal's value, or that the time has run out. */
export interface WaitAnswer {
  /** Set if the run is paused, or if what the caller is waiting for has not happened yet. */
  delay: Delay | null;
  expired: boolean;
  value: unknown;
  /** For the reply to a handoff: why none will come. */
  failure: "dead" | "discarded" | "replaced" | "unmatched" | "forked" | null;
}

/** Returns the signal that this turn got, or takes the next. */
export interface WaitSignal {
  run: string;
  /** The lease token that took the run. Without one, a finished run can be replayed. */
  lease?: string | null;
  name: string;
  /** Counts the calls with this name, from 1. Each event's task counts for itself. Default: `1`. */
  turn?: number;
  /** Identifies one of the caller's concurrent branches. */
  branch?: string | null;
  /** Counts that branch's calls with this name. By default, `turn`. */
  branch_turn?: number | null;
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  timeout?: number | null;
}

/** Waits until the run's revision has changed, or for `wait`, which is capped at a minute. */
export interface WatchRun {
  run: string;
  revision: number;
  wait: number;
}

/** An address to which a board's events are sent, and how that is going. */
export interface Webhook {
  id: string;
  /** Its scheme, host and port. The rest often holds a token, and is never shown. */
  url: string;
  /** Patterns of event types. Empty means all. */
  types: string[];
  /** `open`: its breaker is. `held`: since a restore. `disabled`: the receiver answered 410. */
  state: "active" | "retrying" | "open" | "held" | "disabled";
  /** The seq up to which it has sent what it should. */
  after: number;
  /** The number of messages that the receiver has accepted. */
  delivered: number;
  /** Events, of any type, that retention removed before they could be sent. */
  missed: number;
  /** Attempts that have failed in a row. */
  failures: number;
  /** Why the last of them failed. */
  error: string | null;
  retry_at: string | null;
  created: string;
  by: string;
}

/** The caller's identity, and the server's version and limits. */
export interface Welcome {
  board: string;
  name: string;
  role: "viewer" | "agent" | "operator" | "admin";
  version: string;
  limits: Limits;
  /** The largest `window` that `subscribe` takes. */
  max_window: number;
}

/** Withdraws all of a topic's rulings, so that its evidence decides again. */
export interface WithdrawRuling {
  subject: string;
  attribute: string;
  /** For 10 minutes, a request with the same key returns the first result and changes nothing. */
  idempotency_key?: string | null;
  in_task?: TaskLease | null;
  reason?: string | null;
  /** Fails if the topic has had a ruling since the one with this `seq`. */
  if_ruling?: number | null;
}
