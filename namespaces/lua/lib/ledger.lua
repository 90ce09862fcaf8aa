-- A run's actions. An action's state follows from its attempts.
-- keys: once_marks
-- include: run_waits

local FAILURES_KEPT = 20

-- The action of this name and its field, or nil.
local function find_action(job, name)
  local number = get_item(job.key .. 'n' .. name_key(name))
  local field = number and job.key .. 'x' .. number
  return field and load_item(field), field
end

local function existing_action(job, name)
  local action, field = find_action(job, name)
  if not action then
    refuse('not_found', 'Run "' .. job.id .. '" has no action "' .. name .. '". Check its ledger.')
  end
  return action, field
end

-- One attempt in doubt keeps the action in doubt, even if a later one failed.
local function state_of(action)
  local counts = {}
  for _, attempt in ipairs(action.history) do
    counts[attempt.state] = (counts[attempt.state] or 0) + 1
  end
  for _, state in ipairs({ 'succeeded', 'running', 'unknown', 'failed' }) do
    if counts[state] then return state, counts end
  end
end

local function drop_oldest_failure(action)
  for at, attempt in ipairs(action.history) do
    if attempt.state == 'failed' and not attempt.settled_by then
      return table.remove(action.history, at)
    end
  end
end

local function save_action(job, field, action, source)
  local before = action.state
  local state, counts = state_of(action)
  if (counts.failed or 0) > FAILURES_KEPT then drop_oldest_failure(action) end
  action.state, action.updated = action.amended and 'failed' or state, int(now())
  if state ~= 'failed' and state ~= 'unknown' then action.retry_at = nil end
  if action.state ~= before then
    file_under(field, before, action.state)
    if action.state == 'unknown' then tell('action.unknown', job, source, field) end
  end
  if (counts.succeeded or 0) > 1 and not action.duplicated then
    action.duplicated = true
    file_under(field, nil, 'duplicated')
    tell('action.duplicated', job, source, field)
  end
  if action.mark and state ~= 'failed' then
    redis.call('HSETNX', K.once_marks, action.mark, job.key .. job.started)
  elseif action.mark and redis.call('HGET', K.once_marks, action.mark) == job.key .. job.started then
    redis.call('HDEL', K.once_marks, action.mark)
  end
  save_item(field, action)
end

local function doubt(action, why)
  for _, attempt in ipairs(action.history) do
    if attempt.state == 'running' then
      attempt.state, attempt.error, attempt.ended = 'unknown', why, int(now())
    end
  end
end

-- Settles the attempts in doubt on the word of `by`. The effect is put down to the last of them.
local function settle(action, succeeded, by, why)
  for at = #action.history, 1, -1 do
    local attempt = action.history[at]
    if attempt.state == 'unknown' then
      attempt.state, attempt.settled_by = succeeded and 'succeeded' or 'failed', by
      attempt.error = why or attempt.error
      succeeded = false
    end
  end
end

-- Takes the run from its holder. The caller saves it.
local function let_go(job)
  drop_lease('run', job.id)
  job.held = nil
  for _, field in ipairs(filed_under(job.key, 'x', 'running')) do
    local action = load_item(field)
    doubt(action, 'Its holder left before it was known how it ended.')
    save_action(job, field, action)
  end
  wake_next_in_turn(job)
end
