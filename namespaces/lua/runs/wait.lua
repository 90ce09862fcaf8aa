-- Waits for a signal, or sleeps: a sleep is a wait that only times out. The result is kept for
-- replay.
-- ARGV: the write header; { run, lease, kind = 'signal' or 'sleep', name, turn, branch?,
--   branch_turn, timeout? }.
-- Returns: { value?, expired?, failure? } or { delay }.
-- include: run_waits run_identity

-- Each branch counts its own turns, unless the name's first wait was stored without an event.
local function base_field(run, request, what)
  local prefix = run.key .. 'w' .. name_key(what)
  local first = load_item(prefix .. padded(1))
  if first and not first.event then return prefix .. padded(request.turn), true end
  if request.branch then prefix = run.key .. 'w' .. name_key(what .. request.branch) end
  return prefix .. padded(request.branch_turn)
end

-- If the signal is the reply to a handoff that has failed, the reason.
local function handoff_failure(run, request, event)
  local digest = request.kind == 'signal' and string.match(request.name, '^handoff (%S+)$')
  if not digest then return nil end
  local _, handoff = item_for_event(run.key .. 'h' .. digest, event)
  return handoff and handoff.state or nil
end

return as_holder(function(run, header, request)
  local what = request.kind .. ' "' .. request.name .. '"'
  local base, is_shared = base_field(run, request, what)
  local event = event_of(header)
  local field, wait = item_for_event(base, event)
  -- A run that finished when a name stood for one sleep has no later turns to replay.
  if not wait and is_shared and run.sealed and request.kind == 'sleep' then return end
  if not (wait and wait.version) then
    require_not_finished(run)
    if not wait then require_space(header, ITEM_BYTES) end
    wait = wait or { event = event, due = request.timeout and int(now() + request.timeout) }
    local due = tonumber(wait.due or '')
    local first = request.kind == 'signal'
      and with_prefix(K.run_index, run.key .. 'g' .. name_key(request.name), 1)[1]
    local signal = first and load_item(first)
    if signal and not (due and tonumber(signal.time) > due) then
      wait.value, wait.erased, wait.version = signal.value, signal.erased, run.version
      drop_item(first)
    elseif due and due <= now() then
      wait.expired, wait.version = true, run.version
    else
      wait.state = handoff_failure(run, request, event)
      wait.version = wait.state and run.version
    end
    save_item(field, wait)
    if not wait.version then return start_waiting(run, header, what, due) end
  end
  stop_waiting(run, header, what)
  if wait.erased then
    raise('wrong_state', 'The value of ' .. what .. ' of run "' .. run.id .. '" was erased by '
      .. 'forget, so the run cannot use it. Cancel the run, or skip this wait.')
  end
  return { value = wait.value, expired = wait.expired, failure = wait.state }
end)
