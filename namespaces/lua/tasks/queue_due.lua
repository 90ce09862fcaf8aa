-- Queues the tasks whose back-off or sleep is over.
-- ARGV: their numbers.
-- include: tasks
-- flags: allow-oom

for _, number in ipairs(ARGV) do
  local task = pop_due_timer('task_due', number) and load_task(tonumber(number))
  if task and task.due then
    -- A failed task goes to the back. Otherwise, in an outage, a few tasks would use up their
    -- attempts before the breaker saw different tasks fail, and every probe would be the same task.
    if task.why == 'backoff' then task.turn = tonumber(redis.call('HGET', K.meta, 'tasks')) + 1 end
    queue_task(task)
    save_task(task)
  end
end
