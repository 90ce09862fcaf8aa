-- Answers the pending approval of a name.
-- ARGV: the stamp; { run, name, approved, reason?, digest?, is_admin }; the value, as JSON.
-- Returns: the approval's field.
-- include: run_ends
-- flags: allow-oom

return once(function(stamp)
  local ask = cjson.decode(ARGV[2])
  local job = existing_run(ask.run)
  local prefix, what = job.key .. 'p' .. name_key(ask.name), 'Approval "' .. ask.name .. '"'
  local field = filed_under(prefix, 'p', 'pending')[1]
  local approval = field and load_item(field)
  if not approval and not with_prefix(K.run_index, prefix, 1)[1] then
    refuse('not_found', 'Run "' .. job.id .. '" has not asked for an approval "' .. ask.name
      .. '". List the pending ones with `blackboard approve`.')
  elseif not approval or (approval.expires and tonumber(approval.expires) <= now()) then
    refuse('wrong_state', what .. ' is not pending: it was decided, has expired or was withdrawn. '
      .. 'A decision is final.')
  elseif approval.source == stamp.source and not ask.is_admin then
    refuse('forbidden', '"' .. stamp.source .. '" asked for this approval, and may not decide it. '
      .. 'Have another operator decide.')
  elseif ask.digest and ask.digest ~= approval.digest then
    refuse('version_mismatch', what .. ' has other details now. Read them, and decide again.')
  end
  approval.by, approval.reason, approval.value = stamp.source, ask.reason, ARGV[3]
  approval.version = job.version
  close_approval(job, field, approval, ask.approved and 'approved' or 'denied', stamp.source)
  save_run(job)
  return field
end)
