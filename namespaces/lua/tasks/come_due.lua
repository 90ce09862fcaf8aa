-- Queues the tasks whose back-off or sleep is over.
-- ARGV: their numbers.
-- include: tasks
-- flags: allow-oom

for _, number in ipairs(ARGV) do
  local task = take_timer('task_due', number) and load_task(tonumber(number))
  if task and task.due then
    queue_task(task)
    save_task(task)
  end
end
