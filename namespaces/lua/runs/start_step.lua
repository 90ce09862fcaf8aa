-- Gives a step's stored result, or leave to run it.
-- ARGV: the stamp; { run, lease, name, most }.
-- Returns: { stored }, { delay }, { full }, or {} to go ahead.
-- include: run_waits

return as_holder(function(job, stamp, ask)
  local stored = get_item(job.key .. 's' .. name_key(ask.name))
  if stored then return { stored = stored } end
  if job.sealed and job.steps_expired then
    refuse('wrong_state', 'Run "' .. job.id .. '" has finished, and its steps have expired. '
      .. 'Read its outcome, or use a new id.')
  end
  need_unsealed(job)
  if job.paused then return delay(job, stamp) end
  if job.steps >= ask.most then return { full = true } end
  need_room(stamp, ITEM_BYTES)
end)
