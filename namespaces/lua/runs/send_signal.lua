-- Queues a signal for a run, which need not have started.
-- ARGV: the write header; { run, name }; the value, as JSON.
-- include: run_waits task_writes

return write_once(function(header)
  local request = cjson.decode(ARGV[2])
  local dedup_key = header.task and redis.sha1hex(ARGV[2] .. ARGV[3])
  if dedup_key then
    local number, member = find_earlier_write(header, dedup_key, function() return true end)
    if number then return record_write(header, dedup_key, number, member) end
  end
  local run = find_run(name_key(request.run))
  if run then
    require_ready(run)
    require_not_finished(run)
  end
  require_space(header, #ARGV[3])
  run = run or new_run(request.run, header.source)
  run.signals = run.signals + 1
  save_item(run.key .. 'g' .. name_key(request.name) .. padded(run.signals),
    { value = ARGV[3], time = int(now()) })
  if dedup_key then record_write(header, dedup_key, run.signals) end
  wake_waiters(run)
  save_run(run)
end)
