-- Decides the pending approval with this name. If several events wait for one, it is the oldest
-- with the digest.
-- ARGV: the write header; { run, name, approved, reason?, digest?, is_admin }; the value, as JSON.
-- Returns: the approval's field.
-- include: run_lifecycle
-- flags: allow-oom

local function choose(prefix, digest, what)
  local candidates = {}
  for _, field in ipairs(fields_in_state(prefix, 'p', 'pending')) do
    candidates[#candidates + 1] = { field = field, approval = load_item(field) }
  end
  table.sort(candidates, function(a, b) return a.approval.requested < b.approval.requested end)
  local oldest = candidates[1] or {}
  for _, candidate in ipairs(candidates) do
    if candidate.approval.digest == digest then return candidate.field, candidate.approval end
    if not digest and candidate.approval.digest ~= oldest.approval.digest then
      raise('version_mismatch', what .. ' is pending for several events, with different details. '
        .. 'List them, and give the digest of one.')
    end
  end
  return oldest.field, oldest.approval
end

return write_once(function(header)
  local request = cjson.decode(ARGV[2])
  local run = require_run(request.run)
  local prefix, what = run.key .. 'p' .. name_key(request.name), 'Approval "' .. request.name .. '"'
  local field, approval = choose(prefix, request.digest, what)
  if not approval and not with_prefix(K.run_index, prefix, 1)[1] then
    raise('not_found', 'Run "' .. run.id .. '" has not asked for an approval "' .. request.name
      .. '". List the pending ones with `blackboard approve`.')
  elseif not approval or (approval.expires and tonumber(approval.expires) <= now()) then
    raise('wrong_state', what .. ' is not pending: it was decided, has expired or was withdrawn. '
      .. 'A decision is final.')
  elseif approval.source == header.source and not request.is_admin then
    raise('forbidden', '"' .. header.source .. '" asked for this approval, and may not decide it. '
      .. 'Have another operator decide.')
  elseif request.digest and request.digest ~= approval.digest then
    raise('version_mismatch', what .. ' has other details now. Read them, and decide again.')
  end
  approval.by, approval.reason, approval.value = header.source, request.reason, ARGV[3]
  decide_approval(run, field, approval, request.approved and 'approved' or 'denied', header.source)
  return field
end)
