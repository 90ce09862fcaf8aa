-- Makes keys that are done free again, all or none.
-- ARGV: the write header, '1' for an operator, the claim's token or '', then for each key its name
--   as given and as a path.
-- keys: claims_seen_done
-- include: write claim_changes

return write_once(function(header)
  local is_operator, wanted, keys = ARGV[2] == '1', ARGV[3], {}
  for i = 4, #ARGV, 2 do
    local key = stored_claim_key(ARGV[i])
    if redis.call('HEXISTS', K.claims, key) == 0 then key = stored_claim_key(ARGV[i + 1]) end
    local holder = redis.call('HGET', K.claims, key)
    if not holder then raise('not_found', 'There is no claim on "' .. ARGV[i] .. '" to reopen.') end
    local token, source = string.match(holder, '^(%S+) (.*)$')
    if redis.call('HEXISTS', K.claim_results, key) == 0 then
      raise('wrong_state', '"' .. ARGV[i] .. '" is not done, so it cannot be reopened.')
    elseif wanted ~= '' and wanted ~= token then
      raise('wrong_state', '"' .. ARGV[i] .. '" has since been done under another claim.')
    elseif source ~= header.source and not is_operator then
      raise('forbidden', 'Only "' .. source .. '", who did the work, or an operator may reopen it.')
    end
    keys[key] = holder
  end
  for key, holder in pairs(keys) do
    delete_claim(key)
    redis.call('HDEL', K.claims_seen_done, key)
    append_claim_event('released', key, holder, header.source)
  end
end)
