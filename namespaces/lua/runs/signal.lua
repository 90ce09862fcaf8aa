-- Queues a signal for a run, which need not have started.
-- ARGV: the stamp; { run, name }; the value, as JSON.
-- include: run_waits task_writes

return once(function(stamp)
  local ask = cjson.decode(ARGV[2])
  local mark = stamp.task and redis.sha1hex(ARGV[2] .. ARGV[3])
  if mark then
    local number, note = written_before(stamp, mark, function() return true end)
    if number then return note_written(stamp, mark, number, note) end
  end
  local job = find_run(name_key(ask.run))
  if job then
    need_whole(job)
    need_unsealed(job)
  end
  need_room(stamp, #ARGV[3])
  job = job or new_run(ask.run, stamp.source)
  job.signals = job.signals + 1
  save_item(job.key .. 'g' .. name_key(ask.name) .. padded(job.signals),
    { value = ARGV[3], time = int(now()) })
  if mark then note_written(stamp, mark, job.signals) end
  stir(job)
  save_run(job)
end)
