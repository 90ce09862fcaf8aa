-- Stores how an attempt ended. Its token is its only authority, so a late receipt counts too.
-- ARGV: the stamp; { run, name, attempt, state, error?, status_code?, retry_micros? }; the result.
-- Returns: the action.
-- include: ledger
-- flags: allow-oom

local stamp, ask = cjson.decode(ARGV[1]), cjson.decode(ARGV[2])
local job = existing_run(ask.run)
local action, field = existing_action(job, ask.name)
local attempt
for _, each in ipairs(action.history) do
  if each.id == ask.attempt then attempt = each end
end
if not attempt then
  refuse('not_found', 'Action "' .. ask.name .. '" has no such attempt. Begin it first.')
end
if stamp.task and held_lease('task', stamp.task, stamp.lease) then admit(stamp) end

-- Only a receipt overrides what `verify` or a person has settled.
local is_news = attempt.state == 'running' or (attempt.state == 'unknown' and ask.state ~= 'unknown')
  or (ask.state == 'succeeded' and attempt.settled_by)
if is_news then
  if ask.state == 'succeeded' and not action.result then action.result = ARGV[3] end
  attempt.late = attempt.state ~= 'running' or nil
  attempt.state, attempt.ended, attempt.settled_by = ask.state, int(now()), nil
  attempt.error, attempt.status_code = ask.error, ask.status_code
  action.retry_at = ask.retry_micros and int(now() + ask.retry_micros)
  save_action(job, field, action, stamp.source)
  if attempt.late then
    tell('action.resolved', job, stamp.source, field)
    stir(job)
  end
  save_run(job)
end
return cjson.encode(action)
