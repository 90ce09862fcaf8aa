-- Adds memories in order: all of them, or none.
-- ARGV: the stamp; a JSON array with a row for each; then their bodies.
--   A row is [namespace id, key id or '', namespace, if_version or -1, ttl or 0].
-- Returns: the time, then the seq and the version of each, with spaces between.
-- include: write memory

-- The seq and version of the memory that a key has now; nil and 0 if it has none.
local function current(key)
  local last = redis.call('ZREVRANGEBYLEX', K.memory_keys, '(' .. key .. '\255', '[' .. key,
    'LIMIT', 0, 1)[1]
  if not last then return nil, 0 end
  local seq = seq_in(last)
  if take_timer('memory', seq) then
    erase_with_history(seq, 'memory.expired')
    return nil, 0
  end
  return seq, head_of(seq).version
end

return once(function(stamp)
  local rows, seqs, versions, bytes = cjson.decode(ARGV[2]), {}, {}, 0
  for index, row in ipairs(rows) do
    local key = row[2] .. row[1]
    bytes = bytes + #ARGV[index + 2] + MEMORY_INDEX_BYTES
    row.version = 1
    if row[2] ~= '' then
      if not versions[key] then seqs[key], versions[key] = current(key) end
      if row[4] >= 0 and row[4] ~= versions[key] then
        refuse('version_mismatch', 'The key is at version ' .. int(versions[key]) .. ', not '
          .. int(row[4]) .. ' (0 means that it is not in use). Read the memory again, and retry.',
          { version = versions[key], index = index - 1 })
      end
      versions[key] = versions[key] + 1
      row.version = versions[key]
    end
  end
  need_room(stamp, bytes)

  local reply = { int(now()) }
  for index, row in ipairs(rows) do
    local key, seq = row[2] .. row[1], int(board().seq + 1)
    local record = string.format('[%d,%d,"%s","%s",%s,\n', now(), row.version, row[1], row[2],
      cjson.encode(row[3])) .. ARGV[index + 2] .. ']'
    append('memory.added', { ref = 'mem-' .. seq, namespace = row[3] })
    redis.call('HSET', K.memories, seq, record)
    redis.call('ZADD', K.memory_order, seq, seq)
    redis.call('ZADD', K.memories_by_namespace, 0, row[1] .. padded(seq))
    if row[2] ~= '' then
      redis.call('ZADD', K.memory_keys, 0, key .. padded(seq))
      if seqs[key] then
        redis.call('HSET', K.memory_ends, seqs[key],
          'replaced ' .. seq .. ' ' .. int(now()) .. ' ' .. seq)
        touch(seqs[key])
      end
      seqs[key] = seq
    end
    if row[5] > 0 then set_timer('memory', seq, now() + row[5]) end
    touch(seq)
    charge(#record + MEMORY_INDEX_BYTES)
    reply[#reply + 1] = seq .. ' ' .. int(row.version)
  end
  touched_by(stamp.source)
  return table.concat(reply, ' ')
end)
