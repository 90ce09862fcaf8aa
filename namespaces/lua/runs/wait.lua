-- Waits for a signal, or sleeps: a sleep is a wait that only times out. The result is kept for
-- replay.
-- ARGV: the write header; { run, lease, kind = 'signal' or 'sleep', name, turn, timeout? }.
-- Returns: { value?, expired? } or { delay }.
-- include: run_waits

return as_holder(function(run, header, request)
  local what = request.kind .. ' "' .. request.name .. '"'
  local field = run.key .. 'w' .. name_key(what) .. padded(request.turn)
  local wait = load_item(field)
  if not (wait and wait.version) then
    require_not_finished(run)
    if not wait then require_space(header, ITEM_BYTES) end
    wait = wait or { due = request.timeout and int(now() + request.timeout) }
    local due = tonumber(wait.due or '')
    local first = request.kind == 'signal'
      and with_prefix(K.run_index, run.key .. 'g' .. name_key(request.name), 1)[1]
    local signal = first and load_item(first)
    if signal and not (due and tonumber(signal.time) > due) then
      wait.value, wait.version = signal.value, run.version
      drop_item(first)
    elseif due and due <= now() then
      wait.expired, wait.version = true, run.version
    end
    save_item(field, wait)
    if not wait.version then return start_waiting(run, header, what, due) end
  end
  stop_waiting(run, header, what)
  return { value = wait.value, expired = wait.expired }
end)
