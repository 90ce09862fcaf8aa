-- Takes a run's lease, creating the run if needed. A resend with the same token changes nothing.
-- ARGV: the write header; { run, lease, micros, create, by_trigger, caller, keep_checkpoints?,
--   keep_micros? }.
-- Returns: { state, resumed, steps, seq, last?, known }, or { busy, seconds }.
-- include: run_ledger run_access

local header, request = cjson.decode(ARGV[1]), cjson.decode(ARGV[2])
begin_write(header)
local run, caller = with_privacy(find_run(name_key(request.run))), request.caller
if not run and not request.create then return '{"state":"absent"}' end
local namespaces, woken_by = task_namespaces(header.task)
-- A task's own id is no choice of its trigger, and two schedules share no event to work on.
local is_by_trigger = header.task and request.by_trigger and woken_by ~= 'timer.fired'
  and request.run ~= 'task-' .. header.task
if run then
  -- Before its first agent, a run holds only the signals that were sent to that agent.
  if not run.owner and not run.entered and not run.forked_from then share_run(run, caller.name) end
  require_reader(run, caller)
  if not is_by_trigger then require_member(run, caller) end
  require_ready(run)
  require_not_cancelled(run)
else
  require_space(header, 2 * ITEM_BYTES)
  run = new_run(request.run, header.source)
end

local lease = load_lease('run', run.id)
if not run.sealed and not (lease and lease.token == request.lease) then
  local position
  for i, task in ipairs(run.queue) do
    if task == header.task then position = i end
  end
  -- The task's lease has fenced out its earlier attempt, so there is no need to wait for that one.
  local is_retry = header.task and run.task == header.task and run.attempt ~= name_key(header.lease)
  if lease and lease.ends > now() and not is_retry then
    if header.task and not position then
      table.insert(run.queue, header.task)
      save_run(run)
    end
    return cjson.encode({ busy = run.source, seconds = (lease.ends - now()) / 1e6 })
  end
  if position then table.remove(run.queue, position) end
  if lease then release_run(run) end
  grant_lease('run', run.id, { token = request.lease, watched = true }, request.micros)
  clear_timer('run_expiry', run.key)
  run.resumed = run.entered or run.forked_from ~= nil
  if not run.entered then run.owner = run.owner or caller.name end
  for namespace in pairs(namespaces) do
    -- A handoff gives a task an event that its agent has no right to.
    local has_right = is_granted(caller.readable, namespace)
    make_private(run, namespace, has_right and {} or { [caller.name] = true })
  end
  if not run.entered then append_run_event('run.started', run, header.source) end
  run.entered, run.held, run.state = true, true, 'open'
  run.source, run.task, run.error, run.waiting_for = header.source, header.task, nil, nil
  run.attempt = header.task and name_key(header.lease)
  run.keep_checkpoints = request.keep_checkpoints or run.keep_checkpoints
  run.keep_micros = request.keep_micros and int(request.keep_micros) or run.keep_micros
  save_run(run)
end
if is_by_trigger and not is_member(run, caller.name) then
  add_member(run, caller.name)
  save_run(run)
end
record_private_run(header.task, run)
return cjson.encode({
  state = run.sealed and 'finished' or 'taken',
  resumed = run.sealed or run.resumed,
  steps = run.steps,
  seq = board().seq,
  last = get_item(run.key .. 'c' .. padded(run.version)),
  known = redis.call('HGET', K.meta, 'known') or '0',
})
