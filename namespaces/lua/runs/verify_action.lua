-- Stores the result of checking an unknown action with its destination.
-- ARGV: the write header; { run, lease, name, types?, hidden? }; the result as JSON, null if it
--   did not happen.
-- Returns: the action.
-- include: run_ledger

return as_holder(function(run, header, request)
  local action, field = require_action(run, request.name)
  if action.state ~= 'unknown' then return action end
  local happened = ARGV[3] ~= 'null'
  for _, attempt in ipairs(action.history) do
    if not happened and attempt.state == 'unknown' and tonumber(attempt.deadline) > now() then
      return action
    end
  end
  if happened then
    action.result, action.types, action.hidden = ARGV[3], request.types, request.hidden
  end
  resolve_unknown(action, happened, 'verify')
  save_action(run, field, action, header.source)
  append_run_event('action.resolved', run, header.source, field)
  wake_waiters(run)
  save_run(run)
  return action
end)
