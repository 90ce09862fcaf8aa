-- Records a controller's heartbeat, or that it is leaving. These keys belong to no board.
-- ARGV: its id, and the microseconds for which it counts as alive; 0 to leave.
-- Returns: the living controllers, each as "controller <id>".
-- include: lease
-- flags: allow-oom

if ARGV[2] == '0' then
  drop_lease('controller', ARGV[1])
else
  grant_lease('controller', ARGV[1], { token = ARGV[1], watched = true }, tonumber(ARGV[2]))
end
for _, expired in ipairs(redis.call('ZRANGEBYSCORE', K.timers, '-inf', int(now()))) do
  drop_lease('controller', string.match(expired, ' (.*)$'))
end
return redis.call('ZRANGE', K.timers, 0, -1)
