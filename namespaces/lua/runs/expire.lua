-- Erases the steps of ended runs, a batch at a time. A run that has only steps is erased entirely.
-- One with a ledger keeps its steps while it can be reopened, since they may name its actions.
-- ARGV: their keys.
-- include: run_lifecycle
-- flags: allow-oom

local function expire(run)
  if run.retired and not run.unready then return retire_run(run) end
  local has_only_steps = run.state == 'finished' and not run.sealed
    and run.actions + run.records + run.version == 0
    and not with_prefix(K.run_index, run.key .. 'p', 1)[1]
    and not with_prefix(K.run_index, run.key .. 'g', 1)[1]
  if run.unready or has_only_steps then return erase_run(run) end
  if run.actions > 0 and run.state == 'finished' and not run.sealed then return end
  if erase_items(run.key .. 's') then
    run.steps_expired, run.steps = run.steps_expired or run.steps > 0, 0
  else
    run.steps_expired, run.steps = true, run.steps - ERASE_BATCH_SIZE
    set_timer('run_expiry', run.key, now())
  end
  save_run(run)
end

for _, key in ipairs(ARGV) do
  local run = pop_due_timer('run_expiry', key) and find_run(key)
  if run then expire(run) end
end
