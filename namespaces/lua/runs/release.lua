-- Gives a run up, if the token still holds it.
-- ARGV: the stamp; { run, lease, how, error?, keep }.
-- include: run_ends
-- flags: allow-oom

local stamp, ask = cjson.decode(ARGV[1]), cjson.decode(ARGV[2])
local job = find_run(name_key(ask.run))
if not job or not held_lease('run', job.id, ask.lease) then return end
-- The task gives the events their chain. Having lost it is no reason to keep the run.
if not stamp.task or held_lease('task', stamp.task, stamp.lease) then admit(stamp) end
if stamp.task and ask.how ~= 'waiting' then job.waiters[stamp.task] = nil end

if ask.how == 'done' and not next(job.waiters) and #job.queue == 0 and not job.paused
  and #filed_under(job.key, 'p', 'pending') == 0 then
  return end_run(job, 'finished', stamp.source, ask.keep)
end
let_go(job)
if not next(job.waiters) and ask.how ~= 'waiting' then job.waiting_for = nil end
if ask.how == 'failed' then
  job.state, job.error = 'failed', ask.error
  tell('run.failed', job, stamp.source)
end
save_run(job)
