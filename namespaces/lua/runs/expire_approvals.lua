-- Closes the approvals that nobody decided in time.
-- ARGV: their fields.
-- include: run_ends
-- flags: allow-oom

for _, field in ipairs(ARGV) do
  local approval = take_timer('approval', field) and load_item(field)
  if approval and approval.state == 'pending' then
    local job = find_run(string.sub(field, 1, 20))
    approval.version = job.version
    close_approval(job, field, approval, 'expired')
    save_run(job)
  end
end
