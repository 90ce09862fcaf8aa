-- Takes a run's lease, creating the run if needed. A resend with the same token changes nothing.
-- ARGV: the write header; { run, lease, micros, create, keep_checkpoints?, keep_micros? }.
-- Returns: { state, resumed, steps, seq, last?, known }, or { busy, seconds }.
-- include: run_ledger

local header, request = cjson.decode(ARGV[1]), cjson.decode(ARGV[2])
begin_write(header)
local run = find_run(name_key(request.run))
if not run and not request.create then return '{"state":"absent"}' end
if run then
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
  if not run.entered then append_run_event('run.started', run, header.source) end
  run.entered, run.held, run.state = true, true, 'open'
  run.source, run.task, run.error, run.waiting_for = header.source, header.task, nil, nil
  run.attempt = header.task and name_key(header.lease)
  run.keep_checkpoints = request.keep_checkpoints or run.keep_checkpoints
  run.keep_micros = request.keep_micros and int(request.keep_micros) or run.keep_micros
  save_run(run)
end
return cjson.encode({
  state = run.sealed and 'finished' or 'taken',
  resumed = run.sealed or run.resumed,
  steps = run.steps,
  seq = board().seq,
  last = get_item(run.key .. 'c' .. padded(run.version)),
  known = redis.call('HGET', K.meta, 'known') or '0',
})
