-- Gives the decision on these details, or asks for one in place of any on other details.
-- ARGV: the stamp; { run, lease, name, digest, timeout? }; the details, as JSON.
-- Returns: { approval } or { delay }.
-- include: run_ends

return as_holder(function(job, stamp, ask)
  local prefix, what = job.key .. 'p' .. name_key(ask.name), 'approval "' .. ask.name .. '"'
  local field = prefix .. ask.digest
  local approval = load_item(field)
  local is_new = not approval or approval.state == 'withdrawn'
  if is_new then
    need_unsealed(job)
    need_room(stamp, #ARGV[3])
  end
  for _, other in ipairs(filed_under(prefix, 'p', 'pending')) do
    if other ~= field then
      local stale = load_item(other)
      file_under(other, 'pending', 'withdrawn')
      stale.state, stale.decided = 'withdrawn', int(now())
      clear_timer('approval', other)
      save_item(other, stale)
      tell('approval.decided', job, stamp.source, other)
    end
  end
  if is_new then
    file_under(field, approval and approval.state, 'pending')
    approval = { run = job.id, name = ask.name, digest = ask.digest, details = ARGV[3],
      state = 'pending', source = stamp.source, requested = int(now()),
      expires = ask.timeout and int(now() + ask.timeout) }
    if ask.timeout then set_timer('approval', field, now() + ask.timeout) end
    save_item(field, approval)
    tell('approval.requested', job, stamp.source, field)
  end
  if approval.state == 'pending' and approval.expires and tonumber(approval.expires) <= now() then
    approval.version = job.version
    close_approval(job, field, approval, 'expired')
    save_run(job)
  end
  if approval.state == 'pending' then return delay(job, stamp, what, approval.expires) end
  stop_waiting(job, stamp, what)
  return { approval = approval }
end)
