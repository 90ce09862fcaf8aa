-- Stores the intent of an attempt, if one may start. This is what keeps an effect from repeating.
-- ARGV: the stamp; { run, lease, name, attempt, to?, recipients, mark?, seed, idempotent, verifies,
--   attempts, made, timeout, interval?, pace? }.
--   `recipients` are the hashes that would suppress `to`, its own first.
-- Returns: { verdict, action, made, seconds? } or { delay }.
-- keys: suppressions paces
-- include: ledger

local function need_unsuppressed(job, ask)
  if not ask.to then return end
  local hashes = { unpack(ask.recipients) }
  local record = get_item(job.key .. 'a@' .. hashes[1])
  for _, hash in pairs(record and load_item(job.key .. 'A' .. record) or {}) do
    hashes[#hashes + 1] = hash
  end
  for _, stored in ipairs(call_many('HMGET', K.suppressions, hashes)) do
    if stored then
      local reason = cjson.decode(stored).reason
      refuse('suppressed', '"' .. ask.to .. '" is suppressed' .. (reason and ' (' .. reason .. ')' or '')
        .. ', so "' .. ask.name .. '" was not started. Skip it; an operator can unsuppress it.',
        { reason = reason })
    end
  end
end

local function need_first(job, ask)
  local owner = ask.mark and redis.call('HGET', K.once_marks, ask.mark)
  if not owner or owner == job.key .. job.started then return end
  local other = find_run(string.sub(owner, 1, 20))
  refuse('already_done', (other and 'Run "' .. other.id .. '"' or 'Another run') .. ' has done "'
    .. ask.name .. '", or may have, and it is allowed once on this board. Skip it.',
    { run = other and other.id })
end

-- Takes the next turn at the action's rate, or returns when that is.
local function next_turn(job, ask)
  if not ask.interval then return nil end
  local own = job.key .. 't' .. int(ask.interval)
  local last = ask.pace and redis.call('HGET', K.paces, ask.pace) or not ask.pace and get_item(own)
  if last and last + ask.interval > now() then return last + ask.interval end
  if ask.pace then redis.call('HSET', K.paces, ask.pace, int(now())) else put_item(own, int(now())) end
end

local function last_deadline(action)
  local last = 0
  for _, attempt in ipairs(action.history) do
    if attempt.state == 'unknown' then last = math.max(last, tonumber(attempt.deadline)) end
  end
  return last
end

-- The answer for an action that has been tried before, unless another attempt may start now.
local function instead_of_attempt(job, stamp, ask, action, field)
  if ask.to and action.recipient and action.recipient ~= ask.recipients[1] then
    refuse('invalid_input', 'Run "' .. job.id .. '" has used the name "' .. ask.name
      .. '" for another recipient. Put the recipient in the name.', { field = 'name' })
  end
  if action.state == 'running' then
    if action.history[#action.history].id == ask.attempt then
      return { verdict = 'go', action = action }
    end
    doubt(action, 'Its caller gave up before it was known how it ended.')
    save_action(job, field, action, stamp.source)
  end
  local retry_at = tonumber(action.retry_at or 0)
  local as_it_stands = { verdict = action.state, action = action,
    seconds = action.retry_at and math.max(0, retry_at - now()) / 1e6 }
  if action.state == 'succeeded' or action.amended or job.sealed then return as_it_stands end
  -- A new call is told of a distant retry time, so that one item does not hold up a batch.
  local may_try = ask.made < ask.attempts and (ask.made > 0 or retry_at <= now() + ask.timeout)
  if action.state == 'unknown' and not (ask.idempotent and may_try) then
    local deadline = last_deadline(action)
    return ask.verifies and deadline > now() and delay(job, stamp, nil, deadline) or as_it_stands
  end
  if not may_try then return as_it_stands end
  if retry_at > now() then return delay(job, stamp, nil, retry_at) end
end

local function begin(job, stamp, ask, action, field)
  local answer = action and instead_of_attempt(job, stamp, ask, action, field)
  if answer then return answer end
  need_unsuppressed(job, ask)
  need_first(job, ask)
  need_unsealed(job)
  if job.paused then return delay(job, stamp) end
  need_room(stamp, 5 * ITEM_BYTES)
  local turn = next_turn(job, ask)
  if turn then return delay(job, stamp, nil, turn) end

  if not action then
    job.actions = job.actions + 1
    field = job.key .. 'x' .. padded(job.actions)
    put_item(job.key .. 'n' .. name_key(ask.name), padded(job.actions))
    -- A fork has its origin's keys, so that a destination which honours them sees one effect.
    local key = redis.sha1hex(ask.seed .. (ask.mark or name_key(job.root or job.id) .. ask.name))
    action = { run = job.id, name = ask.name, key = string.sub(key, 1, 32), to = ask.to,
      recipient = ask.recipients[1], attempts = 0, history = {}, started = int(now()) }
  end
  action.attempts, action.mark = action.attempts + 1, action.mark or ask.mark
  table.insert(action.history, { id = ask.attempt, number = action.attempts, state = 'running',
    source = stamp.source, started = int(now()), deadline = int(now() + ask.timeout) })
  save_action(job, field, action, stamp.source)
  save_run(job)
  return { verdict = 'go', action = action }
end

return as_holder(function(job, stamp, ask)
  local action, field = find_action(job, ask.name)
  -- A task that is suspended between attempts forgets how many it has made.
  local carried = action and action.made
  ask.made = math.max(ask.made, carried or 0)
  local answer = begin(job, stamp, ask, action, field)
  local to_carry = answer.delay and stamp.task and ask.made > 0 and ask.made or nil
  if action and to_carry ~= carried then
    action.made = to_carry
    save_item(field, action)
  end
  answer.made = ask.made
  return answer
end)
