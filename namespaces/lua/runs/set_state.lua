-- Pauses, resumes or cancels a run.
-- ARGV: the write header; { run, how, reason?, keep }.
-- include: run_lifecycle
-- flags: allow-oom

return write_once(function(header)
  local request = cjson.decode(ARGV[2])
  local run = require_run(request.run)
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
