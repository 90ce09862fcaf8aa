-- A run's ledger of actions. An action's state is derived from its attempts.
-- Stored names: `action.mark` is the dedup key of a once-per-board action, and `once_marks` maps it
-- to the run that owns it. `action.amended` is why a success was later declared a failure.
-- keys: once_marks
-- include: run_waits

local MAX_KEPT_FAILURES = 20

-- Returns the action with this name and its field, or nil.
local function find_action(run, name)
  local number = get_item(run.key .. 'n' .. name_key(name))
  local field = number and run.key .. 'x' .. number
  return field and load_item(field), field
end

local function require_action(run, name)
  local action, field = find_action(run, name)
  if not action then
    raise('not_found', 'Run "' .. run.id .. '" has no action "' .. name .. '". Check its ledger.')
  end
  return action, field
end

-- One unknown attempt keeps the action unknown, even if a later attempt failed.
local function derive_state(action)
  local counts = {}
  for _, attempt in ipairs(action.history) do
    counts[attempt.state] = (counts[attempt.state] or 0) + 1
  end
  for _, state in ipairs({ 'succeeded', 'running', 'unknown', 'failed' }) do
    if counts[state] then return state, counts end
  end
end

local function drop_oldest_failure(action)
  for i, attempt in ipairs(action.history) do
    if attempt.state == 'failed' and not attempt.settled_by then
      return table.remove(action.history, i)
    end
  end
end

local function save_action(run, field, action, source)
  local before = action.state
  local state, counts = derive_state(action)
  if (counts.failed or 0) > MAX_KEPT_FAILURES then drop_oldest_failure(action) end
  action.state, action.updated = action.amended and 'failed' or state, int(now())
  if state ~= 'failed' and state ~= 'unknown' then action.retry_at = nil end
  if action.state ~= before then
    move_in_index(field, before, action.state)
    if action.state == 'unknown' then append_run_event('action.unknown', run, source, field) end
  end
  if (counts.succeeded or 0) > 1 and not action.duplicated then
    action.duplicated = true
    move_in_index(field, nil, 'duplicated')
    append_run_event('action.duplicated', run, source, field)
  end
  local owner = run.key .. run.started
  if action.mark and state ~= 'failed' then
    redis.call('HSETNX', K.once_marks, action.mark, owner)
  elseif action.mark and redis.call('HGET', K.once_marks, action.mark) == owner then
    redis.call('HDEL', K.once_marks, action.mark)
  end
  save_item(field, action)
end

local function mark_unknown(action, reason)
  for _, attempt in ipairs(action.history) do
    if attempt.state == 'running' then
      attempt.state, attempt.error, attempt.ended = 'unknown', reason, int(now())
    end
  end
end

-- Resolves the unknown attempts as `by` reports. A success is credited to the last of them.
local function resolve_unknown(action, succeeded, by, reason)
  for i = #action.history, 1, -1 do
    local attempt = action.history[i]
    if attempt.state == 'unknown' then
      attempt.state, attempt.settled_by = succeeded and 'succeeded' or 'failed', by
      attempt.error = reason or attempt.error
      succeeded = false
    end
  end
end

-- Releases the run's lease, and marks its running actions unknown. The caller saves the run.
local function release_run(run)
  drop_lease('run', run.id)
  run.held = nil
  for _, field in ipairs(fields_in_state(run.key, 'x', 'running')) do
    local action = load_item(field)
    mark_unknown(action, 'Its holder left before it was known how it ended.')
    save_action(run, field, action)
  end
  wake_next_queued(run)
end
