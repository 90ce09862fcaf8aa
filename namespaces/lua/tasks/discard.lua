-- Gives up a task.
-- ARGV: the stamp, the task's number.
-- include: write tasks
-- flags: allow-oom

return once(function()
  local task, id = load_task(tonumber(ARGV[2])), 'task-' .. ARGV[2]
  if not task then refuse('not_found', 'There is no ' .. id .. '. See: blackboard tasks.') end
  if task.state == 'done' then refuse('wrong_state', id .. ' is done, and stays so.') end
  withdraw_task(task.number)
end)
