-- Erases the steps of ended runs, a slice at a time. A run with nothing else to show goes whole.
-- ARGV: their keys.
-- include: run_ends
-- flags: allow-oom

local function expire(job)
  local is_bare = job.state == 'finished' and not job.sealed
    and job.actions + job.records + job.version == 0
    and not with_prefix(K.run_index, job.key .. 'p', 1)[1]
    and not with_prefix(K.run_index, job.key .. 'g', 1)[1]
  if job.unready or is_bare then return erase_run(job) end
  if erase_some(job.key .. 's') then
    job.steps_expired, job.steps = job.steps_expired or job.steps > 0, 0
  else
    job.steps_expired, job.steps = true, job.steps - ERASED_AT_ONCE
    set_timer('run_expiry', job.key, now())
  end
  save_run(job)
end

for _, key in ipairs(ARGV) do
  local job = take_timer('run_expiry', key) and find_run(key)
  if job then expire(job) end
end
