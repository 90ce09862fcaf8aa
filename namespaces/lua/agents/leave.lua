-- Notes that a process takes no more tasks. The note outlives any request that it has under way.
-- ARGV: the agent's name, the worker.
-- keys: workers
-- include: lease agents
-- flags: allow-oom

local name, worker = ARGV[1], ARGV[2]
local presence = lease_of('worker', worker)
if not agent_state(name) or (presence and presence.cargo ~= name) then return end
redis.call('ZREM', K.workers, name .. '\n' .. worker)
grant_lease('worker', worker, { token = 'left', watched = true }, 120 * 1000000)
notify('tasks ' .. name)
notify('presence')
