-- A wait for a signal, or a sleep, which is a wait for nothing. How it ended is kept for replay.
-- ARGV: the stamp; { run, lease, kind = 'signal' or 'sleep', name, turn, timeout? }.
-- Returns: { value?, expired? } or { delay }.
-- include: run_waits

return as_holder(function(job, stamp, ask)
  local what = ask.kind .. ' "' .. ask.name .. '"'
  local field = job.key .. 'w' .. name_key(what) .. padded(ask.turn)
  local wait = load_item(field)
  if not (wait and wait.version) then
    need_unsealed(job)
    if not wait then need_room(stamp, ITEM_BYTES) end
    wait = wait or { due = ask.timeout and int(now() + ask.timeout) }
    local due = tonumber(wait.due or '')
    local first = ask.kind == 'signal'
      and with_prefix(K.run_index, job.key .. 'g' .. name_key(ask.name), 1)[1]
    local signal = first and load_item(first)
    if signal and not (due and tonumber(signal.time) > due) then
      wait.value, wait.version = signal.value, job.version
      drop_item(first)
    elseif due and due <= now() then
      wait.expired, wait.version = true, job.version
    end
    save_item(field, wait)
    if not wait.version then return delay(job, stamp, what, due) end
  end
  stop_waiting(job, stamp, what)
  return { value = wait.value, expired = wait.expired }
end)
