-- Stores the intent of an attempt, if one may start. This is what keeps an effect from repeating.
-- ARGV: the stamp; { run, lease, name, attempt, to?, recipients, mark?, seed, idempotent, timeout,
--   interval?, pace?, shared? }. `recipients` are the hashes that would suppress `to`, its own first.
-- Returns: { verdict, action, seconds? } or { delay }.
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

local function seconds_in_doubt(action)
  local last = 0
  for _, attempt in ipairs(action.history) do
    if attempt.state == 'unknown' then last = math.max(last, tonumber(attempt.deadline)) end
  end
  return math.max(0, last - now()) / 1e6
end

-- Why the action, which has been tried before, may not start now; or nil.
local function verdict_on(job, stamp, ask, action, field)
  if action.recipient ~= ask.recipients[1] and action.recipient and ask.to then
    refuse('invalid_input', 'Run "' .. job.id .. '" has used the name "' .. ask.name .. '" for another '
      .. 'recipient. Put the recipient in the name.', { field = 'name' })
  end
  if action.state == 'running' then
    if action.history[#action.history].id == ask.attempt then return 'go' end
    doubt(action, 'Its caller gave up before it was known how it ended.')
    save_action(job, field, action, stamp.source)
  end
  if action.state == 'succeeded' then return 'done' end
  if action.amended or (job.sealed and action.state == 'failed') then return 'amended' end
  if action.state == 'unknown' and (job.sealed or not ask.idempotent) then
    return 'unknown', seconds_in_doubt(action)
  end
  if action.retry_at and tonumber(action.retry_at) > now() then
    return 'early', (action.retry_at - now()) / 1e6
  end
end

return as_holder(function(job, stamp, ask)
  local action, field = find_action(job, ask.name)
  if action then
    local verdict, seconds = verdict_on(job, stamp, ask, action, field)
    if verdict then return { verdict = verdict, seconds = seconds, action = action } end
  end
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
end)
