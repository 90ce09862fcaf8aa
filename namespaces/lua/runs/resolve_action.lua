-- Stores a person's word on an action.
-- ARGV: the stamp; { run, name, succeeded, reason? }; the result as JSON.
-- include: ledger
-- flags: allow-oom

return once(function(stamp)
  local ask = cjson.decode(ARGV[2])
  local job = existing_run(ask.run)
  local action, field = existing_action(job, ask.name)
  local last = action.history[#action.history]
  if action.state == 'running' then
    refuse('wrong_state', 'Action "' .. ask.name .. '" is under way. Wait until it has ended, '
      .. "or until its holder's lease has run out.")
  elseif action.state == 'unknown' then
    settle(action, ask.succeeded, stamp.source, ask.reason)
    action.retry_at = nil
  elseif action.amended or action.state == 'succeeded' then
    action.amended = not ask.succeeded and (ask.reason or 'It failed after it was sent.') or nil
  elseif ask.succeeded then
    last.state, last.settled_by = 'succeeded', stamp.source
  else
    return
  end
  if ARGV[3] ~= 'null' and (ask.succeeded or action.amended) then action.result = ARGV[3] end
  save_action(job, field, action, stamp.source)
  tell('action.resolved', job, stamp.source, field)
  stir(job)
  save_run(job)
end)
