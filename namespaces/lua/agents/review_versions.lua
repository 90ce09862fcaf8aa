-- Retires and deletes the versions of agents whose time has come.
-- ARGV: the agents' names.
-- include: agent_versions
-- flags: allow-oom

for _, name in ipairs(ARGV) do
  local agent = pop_due_timer('versions', name) and load_agent(name)
  if agent then review_versions(name, agent) end
end
