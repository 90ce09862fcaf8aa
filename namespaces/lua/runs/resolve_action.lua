-- Stores a person's decision on whether an action succeeded.
-- ARGV: the write header; { run, name, succeeded, reason?, if_updated? }; the result as JSON.
-- include: run_ledger
-- flags: allow-oom

return write_once(function(header)
  local request = cjson.decode(ARGV[2])
  local run = require_run(request.run)
  local action, field = require_action(run, request.name)
  if request.if_updated and request.if_updated ~= action.updated then
    raise('version_mismatch', 'Action "' .. request.name .. '" has changed since you read it, so '
      .. 'nothing was resolved. Its state is now ' .. action.state .. '. Read it again.',
      { field = 'if_updated' })
  end
  local last = action.history[#action.history]
  if action.state == 'running' then
    raise('wrong_state', 'Action "' .. request.name .. '" is under way. Wait until it has ended, '
      .. "or until its holder's lease has run out.")
  elseif action.state == 'unknown' then
    resolve_unknown(action, request.succeeded, header.source, request.reason)
    action.retry_at = nil
  elseif action.amended or action.state == 'succeeded' then
    local reason = request.reason or 'It failed after it was sent.'
    action.amended = not request.succeeded and reason or nil
  elseif request.succeeded then
    last.state, last.settled_by = 'succeeded', header.source
  else
    return
  end
  if ARGV[3] ~= 'null' and (request.succeeded or action.amended) then
    action.result, action.types, action.hidden, action.erased = ARGV[3], nil, nil, nil
  end
  save_action(run, field, action, header.source)
  append_run_event('action.resolved', run, header.source, field)
  wake_waiters(run)
  save_run(run)
end)
