-- Forgets the processes whose heartbeat has stopped.
-- ARGV: the workers.
-- keys: workers
-- include: lease
-- flags: allow-oom

for _, worker in ipairs(ARGV) do
  local presence = take_timer('worker', worker) and lease_of('worker', worker)
  if presence then
    redis.call('ZREM', K.workers, presence.cargo .. '\n' .. worker)
    drop_lease('worker', worker)
    notify('presence')
  end
end
