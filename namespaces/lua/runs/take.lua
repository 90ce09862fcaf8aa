-- Takes a run, making it if need be. Sent again with the same token, it changes nothing.
-- ARGV: the stamp; { run, lease, micros, create, keep_checkpoints?, keep_micros? }.
-- Returns: { state, resumed, steps, seq, last?, known }, or { busy, seconds }.
-- include: ledger

local stamp, ask = cjson.decode(ARGV[1]), cjson.decode(ARGV[2])
admit(stamp)
local job = find_run(name_key(ask.run))
if not job and not ask.create then return '{"state":"absent"}' end
if job then
  need_whole(job)
  need_uncancelled(job)
else
  need_room(stamp, 2 * ITEM_BYTES)
  job = new_run(ask.run, stamp.source)
end

local lease = lease_of('run', job.id)
if not job.sealed and not (lease and lease.token == ask.lease) then
  local turn
  for at, task in ipairs(job.queue) do
    if task == stamp.task then turn = at end
  end
  -- The task's own fence has shut out its earlier attempt, so that one's lease need not run out.
  local is_retry = stamp.task and job.task == stamp.task and job.attempt ~= name_key(stamp.lease)
  if lease and lease.ends > now() and not is_retry then
    if stamp.task and not turn then
      table.insert(job.queue, stamp.task)
      save_run(job)
    end
    return cjson.encode({ busy = job.source, seconds = (lease.ends - now()) / 1e6 })
  end
  if turn then table.remove(job.queue, turn) end
  if lease then let_go(job) end
  grant_lease('run', job.id, { token = ask.lease, watched = true }, ask.micros)
  clear_timer('run_expiry', job.key)
  job.resumed = job.entered or job.forked_from ~= nil
  if not job.entered then tell('run.started', job, stamp.source) end
  job.entered, job.held, job.state = true, true, 'open'
  job.source, job.task, job.error, job.waiting_for = stamp.source, stamp.task, nil, nil
  job.attempt = stamp.task and name_key(stamp.lease)
  job.keep_checkpoints = ask.keep_checkpoints or job.keep_checkpoints
  job.keep_micros = ask.keep_micros and int(ask.keep_micros) or job.keep_micros
  save_run(job)
end
return cjson.encode({
  state = job.sealed and 'finished' or 'taken',
  resumed = job.sealed or job.resumed,
  steps = job.steps,
  seq = board().seq,
  last = get_item(job.key .. 'c' .. padded(job.version)),
  known = redis.call('HGET', K.meta, 'known') or '0',
})
