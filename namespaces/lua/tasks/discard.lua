-- Discards a task.
-- ARGV: the write header, the task's number, its `updated` as the caller read it or ''.
-- include: write tasks
-- flags: allow-oom

return write_once(function()
  local task, id = load_task(tonumber(ARGV[2])), 'task-' .. ARGV[2]
  if not task then raise('not_found', 'There is no ' .. id .. '. See: blackboard tasks.') end
  require_unchanged(task, ARGV[3])
  if task.state == 'done' then raise('wrong_state', id .. ' is done, and stays so.') end
  discard_task(task.number)
end)
