-- Deletes tasks that were done or discarded before a time.
-- ARGV: the cutoff, a cursor, and the time. Returns the next cursor.
-- keys: task_errors
-- include: cutoff tasks
-- flags: allow-oom

check_cutoff()
local page = redis.call('HSCAN', K.tasks, ARGV[3], 'COUNT', 500)
for i = 1, #page[2], 2 do
  local number, task = page[2][i], cjson.decode(page[2][i + 1])
  if (task.state == 'done' or task.state == 'discarded')
    and (task.updated + 1) * 1000 <= tonumber(ARGV[4])
    and redis.call('HDEL', K.tasks, number) == 1 then
    add_bytes(-TASK_BYTES - #task.line - redis.call('HSTRLEN', K.task_errors, number))
    redis.call('HDEL', K.task_errors, number)
    redis.call('ZREM', K.task_numbers, number)
    redis.call('ZREM', K.tasks_by_state, state_member(task))
  end
end
return page[1]
