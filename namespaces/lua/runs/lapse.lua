-- Frees the runs whose holders stopped renewing their leases.
-- ARGV: their ids.
-- include: ledger
-- flags: allow-oom

for _, id in ipairs(ARGV) do
  local job = take_timer('run', id) and find_run(name_key(id))
  if job then
    let_go(job)
    save_run(job)
  end
end
