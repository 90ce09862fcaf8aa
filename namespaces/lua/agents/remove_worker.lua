-- Marks a worker as gone. The marker outlives any of its requests that are still in flight.
-- ARGV: the agent's name, the worker.
-- include: agent_versions
-- flags: allow-oom

local name, worker = ARGV[1], ARGV[2]
local presence = load_lease('worker', worker)
if not load_agent(name) or (presence and presence.payload ~= name) then return end
remove_worker(name, worker, false)
grant_lease('worker', worker, { token = 'left', watched = true }, 120 * 1000000)
notify('tasks ' .. name)
