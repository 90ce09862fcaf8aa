-- Closing a run's approvals, ending the run, and erasing its items.
-- include: run_ledger

local ERASE_BATCH_SIZE = 1000

local function close_approval(run, field, approval, state, source)
  move_in_index(field, approval.state, state)
  approval.state, approval.decided = state, int(now())
  clear_timer('approval', field)
  save_item(field, approval)
  append_run_event('approval.decided', run, source, field)
end

-- Closes an approval as 'approved', 'denied' or 'expired', and saves the run.
local function decide_approval(run, field, approval, state, source)
  approval.version = run.version
  close_approval(run, field, approval, state, source)
  wake_waiters(run)
  save_run(run)
end

-- `keep` is how long its steps are kept, in microseconds, unless the run has its own retention.
local function end_run(run, state, source, keep)
  release_run(run)
  for _, field in ipairs(fields_in_state(run.key, 'p', 'pending')) do
    close_approval(run, field, load_item(field), 'withdrawn', source)
    wake_waiters(run)
  end
  run.state, run.paused, run.waiting_for = state, nil, nil
  wake_waiters(run)
  while #run.queue > 0 do wake_next_queued(run) end
  set_timer('run_expiry', run.key, now() + (run.keep_micros or keep))
  save_run(run)
  append_run_event('run.' .. state, run, source)
end

-- Erases a batch of the items under `prefix`. Returns true if none is left.
local function erase_items(prefix)
  local fields = with_prefix(K.run_index, prefix, ERASE_BATCH_SIZE)
  for _, field in ipairs(fields) do
    local kind = string.sub(field, 21, 21)
    if kind == 'x' or kind == 'p' then
      move_in_index(field, load_item(field).state)
      move_in_index(field, 'duplicated')
      clear_timer('approval', field)
    end
    drop_item(field)
  end
  return #fields < ERASE_BATCH_SIZE
end

-- Erases a batch of a run's items, and sets a timer for the rest. Returns true if the run is gone.
local function erase_run(run)
  if not erase_items(run.key) then
    run.unready = 'deleted'
    save_run(run)
    set_timer('run_expiry', run.key, now())
    return false
  end
  redis.call('HDEL', K.runs, run.key)
  redis.call('ZREM', K.run_states, 'stopped ' .. run.key)
  redis.call('ZREM', K.run_order, run.key)
  clear_timer('run_expiry', run.key)
  add_bytes(-2 * ITEM_BYTES)
  return true
end

-- Leaves only a header that keeps the id from being entered again. A timer erases remaining items.
local function retire_run(run)
  run.state, run.error = 'cancelled', 'it had ended and was deleted, and only delete_run frees its id'
  run.id, run.retired, run.steps, run.records, run.version = '[deleted]', true, 0, 0, 0
  run.stage, run.waiting_for, run.forked_from, run.root = nil, nil, nil, nil
  redis.call('ZREM', K.run_order, run.key)
  run.erased = erase_items(run.key) or nil
  if run.erased then clear_timer('run_expiry', run.key) else set_timer('run_expiry', run.key, now()) end
  save_run(run)
end
