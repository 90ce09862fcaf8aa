-- Makes a dead, parked or backed-off task ready, with fresh attempts. A parked one also gets a new
-- budget, and its list of causes (`line`) starts over.
-- ARGV: the write header, the task's number, its `updated` as the caller read it or ''.
-- include: write tasks

return write_once(function()
  local task, id = load_task(tonumber(ARGV[2])), 'task-' .. ARGV[2]
  if not task or task.state == 'discarded' then
    raise('not_found', 'There is no ' .. id .. '. See: blackboard tasks.')
  end
  require_unchanged(task, ARGV[3])
  if task.state ~= 'dead' and task.state ~= 'parked' and task.why ~= 'backoff' then
    raise('wrong_state', id .. ' is ' .. task.state
      .. '. Only a task that is dead, parked or backing off can be retried.')
  end
  task.earlier, task.failures, task.losses = task.attempt, 0, 0
  if task.state == 'parked' then
    unpark(task)
    local causes = cjson.decode(task.line)
    task.line, task.allowance = cjson.encode({ causes[#causes] }), 't' .. ARGV[2]
  end
  -- Without this, its next failure would end it as if a newer event had taken its place.
  if task.latest and task.why ~= 'backoff' then
    redis.call('HSETNX', K.latest_tasks, task.latest, ARGV[2])
  end
  if task.why == 'backoff' then queue_task(task) else schedule_task(task) end
  save_task(task)
end)
