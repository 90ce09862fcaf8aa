-- Queues the tasks whose back-off or sleep is over.
-- ARGV: their numbers.
-- include: tasks
-- flags: allow-oom

for _, number in ipairs(ARGV) do
  local task = take_timer('task_due', number) and load_task(tonumber(number))
  if task and task.due then
    -- A task that failed goes behind the others. Else, in an outage, a few would use up their
    -- attempts before the breaker saw different tasks fail, and the same one would be each probe.
    if task.why == 'backoff' then task.turn = tonumber(redis.call('HGET', K.meta, 'tasks')) + 1 end
    queue_task(task)
    save_task(task)
  end
end
