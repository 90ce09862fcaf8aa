-- Ends a run for good.
-- ARGV: the stamp; { run, lease, keep }; its outcome and lessons, as JSON.
-- include: run_ends

return once(function(stamp)
  local ask = cjson.decode(ARGV[2])
  local job = held_run(stamp, ask)
  if job.sealed then return end
  need_room(stamp, #ARGV[3])
  put_item(job.key .. 'z', ARGV[3])
  job.sealed = true
  end_run(job, 'finished', stamp.source, ask.keep)
end)
