-- Pauses, resumes or cancels a run.
-- ARGV: the write header; { run, how, reason?, keep, if_state? }.
-- include: run_lifecycle
-- flags: allow-oom

local OPEN_STATES = { running = 'open', waiting = 'open' }

return write_once(function(header)
  local request = cjson.decode(ARGV[2])
  local run = require_run(request.run)
  local state, seen = run.paused and 'paused' or run.state, request.if_state
  if seen and (OPEN_STATES[seen] or seen) ~= state then
    raise('version_mismatch', 'Run "' .. run.id .. '" is no longer ' .. seen .. ', so it was left as '
      .. 'it is. Read it again.', { field = 'if_state' })
  end
  if request.how == 'cancel' and run.state == 'cancelled' then return end
  require_not_finished(run)
  if request.how == 'cancel' then
    run.error = request.reason
    return end_run(run, 'cancelled', header.source, request.keep)
  end
  local is_pause = request.how == 'pause'
  if is_pause == (run.paused or false) then return end
  run.paused = is_pause or nil
  if not is_pause then wake_waiters(run) end
  save_run(run)
  append_run_event(is_pause and 'run.paused' or 'run.resumed', run, header.source)
end)
