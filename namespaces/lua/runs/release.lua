-- Releases a run, if the token still holds it.
-- ARGV: the write header; { run, lease, how, error?, keep }.
-- include: run_lifecycle
-- flags: allow-oom

local header, request = cjson.decode(ARGV[1]), cjson.decode(ARGV[2])
local run = find_run(name_key(request.run))
if not run or not is_holder(run, header, request.lease) then return end
-- The task only gives the events their chain. The run is released even if the task's lease is lost.
if not header.task or held_lease('task', header.task, header.lease) then begin_write(header) end
if header.task and request.how ~= 'waiting' then run.waiters[header.task] = nil end

if request.how == 'done' and not next(run.waiters) and #run.queue == 0 and not run.paused
  and #fields_in_state(run.key, 'p', 'pending') == 0 then
  return end_run(run, 'finished', header.source, request.keep)
end
release_run(run)
if not next(run.waiters) and request.how ~= 'waiting' then run.waiting_for = nil end
if request.how == 'failed' then
  run.state, run.error = 'failed', request.error
  append_run_event('run.failed', run, header.source)
end
save_run(run)
