-- Stores a step's result, unless it has one.
-- ARGV: the write header; { run, lease, name, max_steps }; the step, as JSON.
-- Returns: { full }, or { clear } if another step may start.
-- include: runs

return as_holder(function(run, header, request)
  local field = run.key .. 's' .. name_key(request.name)
  if redis.call('HEXISTS', K.run_items, field) == 1 then return end
  require_not_finished(run)
  if run.steps >= request.max_steps then return { full = true } end
  require_space(header, #ARGV[3])
  put_item(field, '[' .. int(run.version) .. ',' .. ARGV[3] .. ']')
  run.steps = run.steps + 1
  save_run(run)
  return { clear = not run.paused and run.steps < request.max_steps }
end)
