-- Stores what the destination says of an unknown action.
-- ARGV: the stamp; { run, lease, name }; the result as JSON, null if it did not happen.
-- Returns: the action.
-- include: ledger

return as_holder(function(job, stamp, ask)
  local action, field = existing_action(job, ask.name)
  if action.state ~= 'unknown' then return action end
  local happened = ARGV[3] ~= 'null'
  for _, attempt in ipairs(action.history) do
    if not happened and attempt.state == 'unknown' and tonumber(attempt.deadline) > now() then
      return action
    end
  end
  if happened then action.result = ARGV[3] end
  settle(action, happened, 'verify')
  save_action(job, field, action, stamp.source)
  tell('action.resolved', job, stamp.source, field)
  return action
end)
