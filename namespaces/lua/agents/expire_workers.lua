-- Removes the workers whose heartbeat has stopped.
-- ARGV: the workers.
-- keys: workers
-- include: lease
-- flags: allow-oom

for _, worker in ipairs(ARGV) do
  local presence = pop_due_timer('worker', worker) and load_lease('worker', worker)
  if presence then
    redis.call('ZREM', K.workers, presence.payload .. '\n' .. worker)
    drop_lease('worker', worker)
    notify('presence')
  end
end
