-- Cancels a run and erases a batch of its items. After the last batch only a header is left, which
-- is not listed. It keeps the id from being entered again, so that no action is repeated.
-- ARGV: the run's key, and who erases it.
-- Returns: 1 if there is more to erase.
-- include: run_lifecycle revisions
-- flags: allow-oom

local run = find_run(ARGV[1])
if not run or run.erased then return 0 end
run.error = 'forget has erased it, and only delete_run frees its id'
if run.state ~= 'cancelled' and run.state ~= 'finished' then
  end_run(run, 'cancelled', ARGV[2], 0)
end
run.state = 'cancelled'
clear_timer('run_expiry', run.key)
local is_empty = erase_items(run.key)
if is_empty then
  run.id, run.erased, run.steps, run.records, run.version = '[erased]', true, 0, 0, 0
  run.stage, run.waiting_for, run.forked_from, run.root, run.unready = nil, nil, nil, nil, nil
  redis.call('ZREM', K.run_order, run.key)
end
save_run(run)
count_erasure_outside_topics()
return is_empty and 0 or 1
