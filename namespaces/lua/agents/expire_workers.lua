-- Removes the workers whose heartbeat has stopped.
-- ARGV: the workers.
-- include: agent_versions
-- flags: allow-oom

for _, worker in ipairs(ARGV) do
  local presence = pop_due_timer('worker', worker) and load_lease('worker', worker)
  if presence then
    drop_lease('worker', worker)
    remove_worker(presence.payload, worker, true)
  end
end
