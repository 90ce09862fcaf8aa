-- Records an attempt before it is made, if one may start. This keeps an effect from repeating.
-- ARGV: the write header; { run, lease, name, attempt, to?, recipients, dedup_key?, seed,
--   idempotent, verifies, attempts, made, timeout, interval?, rate_key?, arguments?, is_shared,
--   returns?,
--   was?, old_dedup_key? }. `recipients` are the hashes that would suppress `to`, its own first.
--   `made` is how many attempts this call has made. `seed` is for a run that has none of its own.
--   If `is_shared`, the action is the same one for every event.
-- Returns: { verdict, action, made, seconds?, arguments? } or { delay }.
-- keys: suppressions paces
-- include: run_ledger run_identity

local function require_not_suppressed(run, request)
  if not request.to then return end
  local hashes = { unpack(request.recipients) }
  local record = get_item(run.key .. 'a@' .. hashes[1])
  for _, hash in pairs(record and load_item(run.key .. 'A' .. record) or {}) do
    hashes[#hashes + 1] = hash
  end
  for _, stored in ipairs(call_chunked('HMGET', K.suppressions, hashes)) do
    if stored then
      local reason = cjson.decode(stored).reason
      raise('suppressed', '"' .. request.to .. '" is suppressed'
        .. (reason and ' (' .. reason .. ')' or '') .. ', so "' .. request.name
        .. '" was not started. Skip it; an operator can unsuppress it.', { reason = reason })
    end
  end
end

local function require_first_on_board(run, request, dedup_key)
  local owner = dedup_key and redis.call('HGET', K.once_marks, dedup_key)
  if not owner or owner == run.key .. run.started then return end
  local other = find_run(string.sub(owner, 1, 20))
  if other and other.private then other = nil end
  raise('already_done', (other and 'Run "' .. other.id .. '"' or 'Another run') .. ' has done "'
    .. request.name .. '", or may have, and it is allowed once on this board. Skip it.',
    { run = other and other.id })
end

-- If the action's rate limit allows an attempt, counts it. Else returns when the next is allowed.
local function rate_limited_until(run, request)
  if not request.interval then return nil end
  local shared, own = request.rate_key, run.key .. 't' .. int(request.interval)
  local last = shared and redis.call('HGET', K.paces, shared) or not shared and get_item(own)
  if last and last + request.interval > now() then return last + request.interval end
  if shared then redis.call('HSET', K.paces, shared, int(now())) else put_item(own, int(now())) end
end

local function last_deadline(action)
  local last = 0
  for _, attempt in ipairs(action.history) do
    if attempt.state == 'unknown' then last = math.max(last, tonumber(attempt.deadline)) end
  end
  return last
end

local function has_other_recipient(action, request)
  return request.to and action.recipient and action.recipient ~= request.recipients[1]
end

local function is_for_other_event(run, action, request)
  return not (request.is_shared or run.sealed) and is_of_other_event(run, action, request.event)
end

-- Raises if the stored action is other work than the request's. Returns a reply if its arguments
-- have other hashes: the caller knows which of them can be compared.
local function compare(run, request, action)
  if has_other_recipient(action, request) then
    raise('replay_mismatch', 'Run "' .. run.id .. '" has used the name "' .. request.name
      .. '" for another recipient. Put the recipient in the name.', { field = 'name' })
  end
  if action.state == 'failed' and not action.amended then return nil end
  if is_for_other_event(run, action, request) then
    raise('replay_mismatch', 'Run "' .. run.id .. '" has the action "' .. request.name .. '" from '
      .. 'another event, so it is neither replayed nor done again. To do it for each event, put '
      .. 'task.event.seq in its name. To do it once for all of them, pass once_per="run".',
      { field = 'name' })
  end
  if request.arguments and action.arguments and request.arguments ~= action.arguments then
    return { verdict = 'differs', action = action, arguments = action.arguments }
  end
end

-- Finds an unknown action that this holder has not called, and that the new one may be a new name
-- for. `run.checked_by` is the holder that has called them all.
local function find_unreached(run, request)
  if run.checked_by == request.holder then return nil end
  local has_reached_all = true
  for _, field in ipairs(fields_in_state(run.key, 'x', 'unknown')) do
    local other = load_item(field)
    if other.holder ~= request.holder then
      has_reached_all = false
      if not (has_other_recipient(other, request) or is_for_other_event(run, other, request)) then
        return other
      end
    end
  end
  if has_reached_all then run.checked_by = request.holder end
end

-- A fork has its origin's seed and root, so a destination that honours keys sees one effect.
local function new_key(run, request)
  local seed = run.seed and (request.dedup_key and board_seed() or run.seed) or request.seed
  local identity = request.dedup_key or name_key(run.root or run.id) .. request.name
  return string.sub(redis.sha1hex(seed .. identity), 1, 32)
end

-- The reply for an action that has been tried before, or nil if another attempt may start.
local function reply_without_attempt(run, header, request, action, field)
  if action.state == 'succeeded' and action.erased then
    raise('wrong_state', 'Action "' .. request.name .. '" of run "' .. run.id .. '" has succeeded, '
      .. 'and its result was erased by forget. It is not sent again. Skip it, or give it a result '
      .. 'with resolve_action.')
  end
  if action.state == 'unknown' and action.holder ~= request.holder then
    action.holder = request.holder
    save_item(field, action)
  end
  if action.state == 'running' then
    if action.history[#action.history].id == request.attempt then
      return { verdict = 'go', action = action }
    end
    mark_unknown(action, 'Its caller gave up before it was known how it ended.')
    save_action(run, field, action, header.source)
  end
  local retry_at = tonumber(action.retry_at or 0)
  local current = { verdict = action.state, action = action,
    seconds = action.retry_at and math.max(0, retry_at - now()) / 1e6 }
  if action.state == 'succeeded' or action.amended or run.sealed then return current end
  -- A new call does not wait for a distant retry time, so that one item does not hold up a batch.
  local may_try = request.made < request.attempts
    and (request.made > 0 or retry_at <= now() + request.timeout)
  if action.state == 'unknown' and not (request.idempotent and may_try) then
    local deadline = last_deadline(action)
    if not request.verifies or deadline <= now() then return current end
    return start_waiting(run, header, nil, deadline)
  end
  if not may_try then return current end
  if retry_at > now() then return start_waiting(run, header, nil, retry_at) end
end

local function begin(run, header, request, action, field)
  local reply = action and reply_without_attempt(run, header, request, action, field)
  if reply then return reply end
  require_not_suppressed(run, request)
  require_first_on_board(run, request, request.dedup_key)
  require_first_on_board(run, request, request.old_dedup_key)
  require_not_finished(run)
  if run.paused then return start_waiting(run, header) end
  local unreached = not action and find_unreached(run, request)
  if unreached then return { verdict = 'blocked', action = unreached } end
  require_space(header, 5 * ITEM_BYTES + #(request.arguments or ''))
  local allowed_at = rate_limited_until(run, request)
  if allowed_at then return start_waiting(run, header, nil, allowed_at) end

  if not action then
    run.actions = run.actions + 1
    field = run.key .. 'x' .. padded(run.actions)
    put_item(run.key .. 'n' .. name_key(request.name), padded(run.actions))
    action = { run = run.id, name = request.name, key = new_key(run, request), to = request.to,
      returns = request.returns,
      recipient = request.recipients[1], attempts = 0, history = {}, started = int(now()) }
  end
  if action.state ~= 'unknown' then
    action.event, action.arguments = request.event, request.arguments
  end
  action.holder = request.holder
  action.attempts, action.mark = action.attempts + 1, action.mark or request.dedup_key
  table.insert(action.history, { id = request.attempt, number = action.attempts, state = 'running',
    source = header.source, started = int(now()), deadline = int(now() + request.timeout) })
  save_action(run, field, action, header.source)
  save_run(run)
  return { verdict = 'go', action = action }
end

return as_holder(function(run, header, request)
  request.event, request.holder = event_of(header), name_key(request.lease or '')
  local action, field = find_action(run, request.name)
  local is_renamed = not action and request.was
  if is_renamed then
    action, field = find_action(run, request.was)
    -- The old name may have had no event in it. Another event's action is not this one.
    if action and is_for_other_event(run, action, request) then action, field = nil, nil end
  end
  local difference = action and compare(run, request, action)
  if difference then return difference end
  if action and is_renamed then
    put_item(run.key .. 'n' .. name_key(request.name), string.sub(field, 22))
  end
  -- A task that is suspended between attempts loses its count of them, so the action stores it.
  local saved = action and action.made
  request.made = math.max(request.made, saved or 0)
  local reply = begin(run, header, request, action, field)
  local to_save = reply.delay and header.task and request.made > 0 and request.made or nil
  if action and to_save ~= saved then
    action.made = to_save
    save_item(field, action)
  end
  reply.made = request.made
  return reply
end)
