-- Pauses, resumes or cancels a run.
-- ARGV: the stamp; { run, how, reason?, keep }.
-- include: run_ends
-- flags: allow-oom

return once(function(stamp)
  local ask = cjson.decode(ARGV[2])
  local job = existing_run(ask.run)
  if ask.how == 'cancel' and job.state == 'cancelled' then return end
  need_unsealed(job)
  if ask.how == 'cancel' then
    job.error = ask.reason
    return end_run(job, 'cancelled', stamp.source, ask.keep)
  end
  local pausing = ask.how == 'pause'
  if pausing == (job.paused or false) then return end
  job.paused = pausing or nil
  if not pausing then stir(job) end
  save_run(job)
  tell(pausing and 'run.paused' or 'run.resumed', job, stamp.source)
end)
