-- Replaces the board with the snapshot, but keeps its ledger, and holds all unfinished work.
-- ARGV: the write header, the token, '1' to replace a board that is not empty.
-- Returns: what is held, as JSON.
-- include: write revisions rewrite restore_ledger
-- flags: allow-oom

return write_once(function(header)
  require_snapshot(ARGV[2])
  require_empty_board(ARGV[3])
  local format, bytes
  for i = 1, KEY_COUNT do
    if KEYS[DECLARED + i] == K.meta then
      format, bytes = unpack(redis.call('HMGET', KEYS[DECLARED + KEY_COUNT + i], 'format', 'bytes'))
    end
  end
  if format ~= FORMAT then
    raise('unsupported_format', 'The rows are not those of a board in format ' .. FORMAT .. '.')
  end
  require_space(header, (tonumber(bytes) or 0) - board().bytes)

  local erasures = revision('erasures')
  local live = switch_to_snapshot()
  finish_keeping(live)
  local held = finish_holding()
  for name, key in pairs(live) do K[name] = key end
  for i = 1, KEY_COUNT do
    local key, copy = KEYS[DECLARED + i], KEYS[DECLARED + KEY_COUNT + i]
    redis.call('UNLINK', key)
    if redis.call('EXISTS', copy) == 1 then redis.call('RENAME', copy, key) end
  end
  -- Controllers, subscriptions and indexes must see a new board, and drop what they have cached.
  redis.call('HSET', K.meta, 'created', int(now()))
  redis.call('HSET', K.revisions, 'erasures', int(math.max(erasures, revision('erasures'))))
  bump_revision('erasures')
  redis.call('UNLINK', K.replies, K.old_replies, K.journal)
  drop_lease('controller', '')
  notify('progress')
  request_rewrite()
  return cjson.encode(held)
end)
