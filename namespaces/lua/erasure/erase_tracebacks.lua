-- Erases the tracebacks of tasks.
-- ARGV: their numbers.
-- keys: task_errors
-- include: size
-- flags: allow-oom

for _, number in ipairs(ARGV) do
  local bytes = redis.call('HSTRLEN', K.task_errors, number)
  if redis.call('HDEL', K.task_errors, number) == 1 then add_bytes(-bytes) end
end
