-- Erases a slice of an ended run.
-- ARGV: its id.
-- Returns: 1 once it is gone.
-- include: run_ends
-- flags: allow-oom

local job = find_run(name_key(ARGV[1]))
if not job then return 1 end
if job.unready ~= 'deleted' and job.state ~= 'finished' and job.state ~= 'cancelled' then
  refuse('wrong_state', 'Run "' .. job.id .. '" has not ended, and without its ledger it would '
    .. 'repeat its actions. Cancel it first.')
end
return erase_run(job) and 1 or 0
