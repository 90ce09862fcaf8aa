-- Adds to a task's cost, to the totals, and to what its agent and its chain have spent.
-- ARGV: the write header, the task's number, billionths of a dollar, tokens, the attribute or '',
--   the attribute's id, the run's key or ''.
-- include: write tasks spending spend_breaker revisions
-- flags: allow-oom

local nanos, tokens = tonumber(ARGV[3]), tonumber(ARGV[4])

return write_once(function()
  local task = load_task(tonumber(ARGV[2]))
  if not task then raise('not_found', 'There is no task-' .. ARGV[2] .. ' any more.') end
  local names = { agent = task.agent, chain = int(task.chain), attribute = ARGV[5], run = ARGV[7] }
  for kind, name in pairs(names) do
    if name ~= '' then
      local is_counted = task.cost and (kind ~= 'run' or task.cost_in_run)
      local old_nanos, old_tokens, tasks = pop_total(kind, name)
      save_total(kind, name, old_nanos + nanos, old_tokens + tokens, tasks + (is_counted and 0 or 1))
    end
  end
  if ARGV[5] ~= '' and redis.call('HSETNX', K.promotion_counts, ARGV[6], 0) == 1 then
    bump_revision('spending')
  end
  task.cost, task.tokens = (task.cost or 0) + nanos, (task.tokens or 0) + tokens
  task.cost_in_run = task.cost_in_run or ARGV[7] ~= ''
  save_task(task)
  charge_chain(task, nanos)
  charge_agent(task.agent, nanos)
end)
