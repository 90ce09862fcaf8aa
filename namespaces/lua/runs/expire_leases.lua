-- Releases the runs whose holders stopped renewing their leases.
-- ARGV: their ids.
-- include: run_ledger
-- flags: allow-oom

for _, id in ipairs(ARGV) do
  local run = pop_due_timer('run', id) and find_run(name_key(id))
  if run then
    release_run(run)
    save_run(run)
  end
end
