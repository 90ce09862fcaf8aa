-- Puts the snapshot in place of the board.
-- ARGV: the stamp, the token, '1' to replace a board that is not empty.
-- include: write snapshot revisions
-- flags: allow-oom

return once(function(stamp)
  need_snapshot(ARGV[2])
  need_empty_board(ARGV[3])
  local header
  for part = 1, PARTS do
    if KEYS[DECLARED + part] == K.meta then
      header = redis.call('HMGET', KEYS[DECLARED + PARTS + part], 'format', 'bytes')
    end
  end
  if header[1] ~= FORMAT then
    refuse('unsupported_format', 'The rows are not those of a board in format ' .. FORMAT .. '.')
  end
  need_room(stamp, (tonumber(header[2]) or 0) - board().bytes)

  local erasures = revision('erasures')
  for part = 1, PARTS do
    local key, copy = KEYS[DECLARED + part], KEYS[DECLARED + PARTS + part]
    redis.call('UNLINK', key)
    if redis.call('EXISTS', copy) == 1 then redis.call('RENAME', copy, key) end
  end
  -- To every controller, tail and index this must be a new board, of which they hold nothing.
  redis.call('HSET', K.meta, 'created', int(now()))
  redis.call('HSET', K.revisions, 'erasures', int(math.max(erasures, revision('erasures'))))
  revise('erasures')
  redis.call('UNLINK', K.replies, K.old_replies)
  drop_lease('controller', '')
  notify('progress')
end)
