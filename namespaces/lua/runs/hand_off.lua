-- Sends an agent a handoff and shares the run with it, unless the same one was sent before.
-- ARGV: the write header; { run, lease, agent, digest, records }; the handoff, as JSON.
-- include: run_access agents

return as_holder(function(run, header, request)
  local event = event_of(header)
  local field, sent = item_for_event(run.key .. 'h' .. request.digest, event)
  if sent then return end
  require_not_finished(run)
  if not load_agent(request.agent) then
    raise('not_found', 'The board has no agent "' .. request.agent .. '", so nobody would get the '
      .. 'handoff. Start that agent once, with a trigger on run.handoff.')
  end
  for _, id in ipairs(request.records) do
    if not get_item(run.key .. 'a' .. name_key(id)) then
      raise('not_found', 'Run "' .. run.id .. '" has no record "' .. id .. '". Add it first.')
    end
  end
  require_space(header, #ARGV[3])
  save_item(field, { version = run.version, content = ARGV[3], event = event })
  share_run(run, request.agent)
  save_run(run)
  local data = cjson.encode({ to = request.agent })
  append_event('run.handoff', { ref = field, source = header.source, data = data })
end)
