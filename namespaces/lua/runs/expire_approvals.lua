-- Closes the approvals that nobody decided in time.
-- ARGV: their fields.
-- include: run_lifecycle
-- flags: allow-oom

for _, field in ipairs(ARGV) do
  local approval = pop_due_timer('approval', field) and load_item(field)
  if approval and approval.state == 'pending' then
    decide_approval(find_run(string.sub(field, 1, 20)), field, approval, 'expired')
  end
end
