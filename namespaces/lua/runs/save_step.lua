-- Stores a step's result. The first one stands.
-- ARGV: the stamp; { run, lease, name, most }; the step, as JSON.
-- Returns: { full }, or { clear } if another step may start.
-- include: runs

return as_holder(function(job, stamp, ask)
  local field = job.key .. 's' .. name_key(ask.name)
  if redis.call('HEXISTS', K.run_items, field) == 1 then return end
  need_unsealed(job)
  if job.steps >= ask.most then return { full = true } end
  need_room(stamp, #ARGV[3])
  put_item(field, '[' .. int(job.version) .. ',' .. ARGV[3] .. ']')
  job.steps = job.steps + 1
  save_run(job)
  return { clear = not job.paused and job.steps < ask.most }
end)
