-- Stores how an attempt ended. It needs the attempt's token but no lease, so a late result counts.
-- ARGV: the write header; { run, name, attempt, state, error?, status_code?, retry_micros?, types?,
--   hidden? }; the result.
-- Returns: the action.
-- include: run_ledger
-- flags: allow-oom

local header, request = cjson.decode(ARGV[1]), cjson.decode(ARGV[2])
local run = require_run(request.run)
local action, field = require_action(run, request.name)
local attempt
for _, candidate in ipairs(action.history) do
  if candidate.id == request.attempt and candidate.source == header.source then
    attempt = candidate
  end
end
if not attempt then
  raise('not_found', 'Action "' .. request.name .. '" has no such attempt. Begin it first.')
end
if header.task and held_lease('task', header.task, header.lease) then begin_write(header) end

-- Only a reported success overrides what `verify` or a person has resolved.
local is_update = attempt.state == 'running'
  or (attempt.state == 'unknown' and request.state ~= 'unknown')
  or (request.state == 'succeeded' and attempt.settled_by)
if is_update then
  if request.state == 'succeeded' and not action.result then
    action.result, action.types, action.hidden = ARGV[3], request.types, request.hidden
  end
  attempt.late = attempt.state ~= 'running' or nil
  attempt.state, attempt.ended, attempt.settled_by = request.state, int(now()), nil
  attempt.error, attempt.status_code = request.error, request.status_code
  action.retry_at = request.retry_micros and int(now() + request.retry_micros)
  save_action(run, field, action, header.source)
  if attempt.late then
    append_run_event('action.resolved', run, header.source, field)
    wake_waiters(run)
  end
  save_run(run)
end
return cjson.encode(action)
