-- Erases a batch of an ended run's items.
-- ARGV: its id.
-- Returns: 1 once it is gone.
-- include: run_lifecycle rewrite
-- flags: allow-oom

local run = find_run(name_key(ARGV[1]))
if not run then return 1 end
if run.unready ~= 'deleted' and run.state ~= 'finished' and run.state ~= 'cancelled' then
  raise('wrong_state', 'Run "' .. run.id .. '" has not ended, and without its ledger it would '
    .. 'repeat its actions. Cancel it first.')
end
request_rewrite()
return erase_run(run) and 1 or 0
