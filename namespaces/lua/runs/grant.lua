-- Lets an agent enter and read a run, or takes that back.
-- ARGV: the write header; { run, agent, revoke, caller, max_members }.
-- Returns: 'full' if the run has too many members.
-- include: run_access

return write_once(function()
  local request = cjson.decode(ARGV[2])
  local run, agent = with_privacy(require_run(request.run)), request.agent
  require_reader(run, request.caller)
  require_member(run, request.caller)
  local members, count = run.members or {}, 0
  for _ in pairs(members) do count = count + 1 end
  if not request.revoke then
    if count >= request.max_members and not is_member(run, agent) then return 'full' end
    share_run(run, agent)
  elseif agent == run.owner then
    raise('wrong_state', '"' .. agent .. '" owns run "' .. run.id .. '", which cannot be revoked. '
      .. 'To stop the run, cancel it.')
  else
    members[agent] = nil
    for _, names in pairs(run.private or {}) do names[agent] = nil end
  end
  save_run(run)
end)
