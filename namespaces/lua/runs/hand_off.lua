-- Tells an agent of a handoff, unless it has been told.
-- ARGV: the stamp; { run, lease, agent, digest, records }; the handoff, as JSON.
-- include: runs agents

return as_holder(function(job, stamp, ask)
  local field = job.key .. 'h' .. ask.digest
  if get_item(field) then return end
  need_unsealed(job)
  if not agent_state(ask.agent) then
    refuse('not_found', 'The board has no agent "' .. ask.agent .. '", so nobody would get the '
      .. 'handoff. Start that agent once, with a trigger on run.handoff.')
  end
  for _, id in ipairs(ask.records) do
    if not get_item(job.key .. 'a' .. name_key(id)) then
      refuse('not_found', 'Run "' .. job.id .. '" has no record "' .. id .. '". Add it first.')
    end
  end
  need_room(stamp, #ARGV[3])
  save_item(field, { version = job.version, content = ARGV[3] })
  append('run.handoff', { ref = field, source = stamp.source, data = cjson.encode({ to = ask.agent }) })
end)
