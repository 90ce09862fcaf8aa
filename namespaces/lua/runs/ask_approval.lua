-- Returns the decision on these details, or requests one. Withdraws this event's pending request
-- of the same name with other details.
-- ARGV: the write header; { run, lease, name, digest, timeout? }; the details, as JSON.
-- Returns: { approval } or { delay }.
-- include: run_lifecycle run_identity

return as_holder(function(run, header, request)
  local prefix, what = run.key .. 'p' .. name_key(request.name), 'approval "' .. request.name .. '"'
  local event = event_of(header)
  local field, approval = item_for_event(prefix .. request.digest, event)
  if approval and approval.erased and approval.state ~= 'pending' then
    raise('wrong_state', 'The value of ' .. what .. ' of run "' .. run.id .. '" was erased by '
      .. 'forget, so the run cannot replay it. Give it a new name to ask again.')
  end
  local is_new = not approval or approval.state == 'withdrawn'
  if is_new then
    require_not_finished(run)
    require_space(header, #ARGV[3])
  end
  for _, other in ipairs(fields_in_state(prefix, 'p', 'pending')) do
    local pending = other ~= field and load_item(other)
    if pending and not is_of_other_event(run, pending, event) then
      close_approval(run, other, pending, 'withdrawn', header.source)
    end
  end
  if is_new then
    move_in_index(field, approval and approval.state, 'pending')
    approval = { run = run.id, name = request.name, digest = request.digest, details = ARGV[3],
      state = 'pending', event = event, source = header.source, requested = int(now()),
      expires = request.timeout and int(now() + request.timeout) }
    if request.timeout then set_timer('approval', field, now() + request.timeout) end
    save_item(field, approval)
    append_run_event('approval.requested', run, header.source, field)
  end
  if approval.state == 'pending' and approval.expires and tonumber(approval.expires) <= now() then
    decide_approval(run, field, approval, 'expired')
  end
  if approval.state == 'pending' then return start_waiting(run, header, what, approval.expires) end
  stop_waiting(run, header, what)
  return { approval = approval }
end)
