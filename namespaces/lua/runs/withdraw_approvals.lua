-- Withdraws the approvals that discarded tasks were waiting for, among some of those pending.
-- ARGV: the last member of `run_states` that was looked at, or ''; then the tasks' numbers.
-- Returns: the last member that it looked at, or '' once it has seen all and cleared the timers.
-- include: run_lifecycle run_identity
-- flags: allow-oom

local PREFIX, BATCH_SIZE = 'ppending ', 200
local from = ARGV[1] == '' and '[' .. PREFIX or '(' .. ARGV[1]
local members =
  redis.call('ZRANGEBYLEX', K.run_states, from, '(' .. PREFIX .. '\255', 'LIMIT', 0, BATCH_SIZE)

local function withdraw(run, task)
  local event = event_of({ task = task })
  for _, field in ipairs(fields_in_state(run.key, 'p', 'pending')) do
    local approval = load_item(field)
    if not is_of_other_event(run, approval, event) then
      close_approval(run, field, approval, 'withdrawn')
      if run.waiting_for == 'approval "' .. approval.name .. '"' then run.waiting_for = nil end
    end
  end
  run.waiters[task] = nil
end

for _, member in ipairs(members) do
  local run, is_changed = find_run(string.sub(member, #PREFIX + 1, #PREFIX + 20)), false
  for index = 2, run and #ARGV or 0 do
    if run.waiters[ARGV[index]] then
      withdraw(run, ARGV[index])
      is_changed = true
    end
  end
  if is_changed then
    wake_waiters(run) -- Whoever else waits for one of them asks again.
    save_run(run)
  end
end
if #members == BATCH_SIZE then return members[#members] end
for index = 2, #ARGV do pop_due_timer('discarded', ARGV[index]) end
return ''
