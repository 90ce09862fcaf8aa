-- Returns a step's stored result, or says whether the step may run.
-- ARGV: the write header; { run, lease, name, max_steps }.
-- Returns: { stored }, { delay }, { full }, or {} to go ahead.
-- include: run_waits

return as_holder(function(run, header, request)
  local stored = get_item(run.key .. 's' .. name_key(request.name))
  if stored then return { stored = stored } end
  if run.sealed and run.steps_expired then
    raise('wrong_state', 'Run "' .. run.id .. '" has finished, and its steps have expired. '
      .. 'Read its outcome, or use a new id.')
  end
  require_not_finished(run)
  if run.paused then return start_waiting(run, header) end
  if run.steps >= request.max_steps then return { full = true } end
  require_space(header, ITEM_BYTES)
end)
