-- Closing a run's approvals, ending it, and erasing what it holds.
-- include: ledger

local ERASED_AT_ONCE = 1000

local function close_approval(job, field, approval, state, source)
  file_under(field, approval.state, state)
  approval.state, approval.decided = state, int(now())
  clear_timer('approval', field)
  save_item(field, approval)
  tell('approval.decided', job, source, field)
  stir(job)
end

-- `keep` is how long its steps stay, in microseconds, unless the run has its own retention.
local function end_run(job, state, source, keep)
  let_go(job)
  for _, field in ipairs(filed_under(job.key, 'p', 'pending')) do
    close_approval(job, field, load_item(field), 'withdrawn', source)
  end
  job.state, job.paused, job.waiting_for = state, nil, nil
  stir(job)
  while #job.queue > 0 do wake_next_in_turn(job) end
  set_timer('run_expiry', job.key, now() + (job.keep_micros or keep))
  save_run(job)
  tell('run.' .. state, job, source)
end

-- Erases some of the items under `prefix`, and returns true once none is left.
local function erase_some(prefix)
  local fields = with_prefix(K.run_index, prefix, ERASED_AT_ONCE)
  for _, field in ipairs(fields) do
    local kind = string.sub(field, 21, 21)
    if kind == 'x' or kind == 'p' then
      file_under(field, load_item(field).state)
      file_under(field, 'duplicated')
      clear_timer('approval', field)
    end
    drop_item(field)
  end
  return #fields < ERASED_AT_ONCE
end

-- Erases part of a run, and returns true once it is gone. Its timer goes on with the rest.
local function erase_run(job)
  if not erase_some(job.key) then
    job.unready = 'deleted'
    save_run(job)
    set_timer('run_expiry', job.key, now())
    return false
  end
  redis.call('HDEL', K.runs, job.key)
  redis.call('ZREM', K.run_order, job.key)
  clear_timer('run_expiry', job.key)
  charge(-2 * ITEM_BYTES)
  return true
end
