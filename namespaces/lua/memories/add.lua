-- Adds memories in order: all of them, or none.
-- ARGV: the stamp; a JSON array with a row for each; then their bodies.
--   A row is [namespace id, key id or '', namespace, if_version or -1, ttl or 0, mark or ''].
-- Returns: the time, then the seq and the version of each, with spaces between. A negative seq is
--   a memory that an earlier delivery of the task wrote.
-- include: write memory task_writes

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

local function add(row, body, replaced)
  local seq = int(board().seq + 1)
  local record = string.format('[%d,%d,"%s","%s",%s,\n', now(), row.version, row[1], row[2],
    cjson.encode(row[3])) .. body .. ']'
  append('memory.added', { ref = 'mem-' .. seq, namespace = row[3] })
  redis.call('HSET', K.memories, seq, record)
  redis.call('ZADD', K.memory_order, seq, seq)
  redis.call('ZADD', K.memories_by_namespace, 0, row[1] .. padded(seq))
  if row[2] ~= '' then redis.call('ZADD', K.memory_keys, 0, row[2] .. row[1] .. padded(seq)) end
  if replaced then
    redis.call('HSET', K.memory_ends, replaced,
      'replaced ' .. seq .. ' ' .. int(now()) .. ' ' .. seq)
    touch(replaced)
  end
  if row[5] > 0 then set_timer('memory', seq, now() + row[5]) end
  touch(seq)
  charge(#record + MEMORY_INDEX_BYTES)
  return seq
end

return once(function(stamp)
  local rows, seqs, versions, changed, bytes = cjson.decode(ARGV[2]), {}, {}, {}, 0
  for index, row in ipairs(rows) do
    local key, is_keyed = row[2] .. row[1], row[2] ~= ''
    if is_keyed and not versions[key] then seqs[key], versions[key] = current(key) end
    if row[6] ~= '' then
      row.earlier, row.note = written_before(stamp, row[6], function(seq)
        -- A key that has moved on since is written again, so that it ends as this delivery says.
        if is_keyed then return seq == seqs[key] and not changed[key] end
        return redis.call('HEXISTS', K.memories, seq) == 1
      end)
    end
    if not row.earlier then
      bytes = bytes + #ARGV[index + 2] + MEMORY_INDEX_BYTES
      if is_keyed then
        if row[4] >= 0 and row[4] ~= versions[key] then
          refuse('version_mismatch', 'The key is at version ' .. int(versions[key]) .. ', not '
            .. int(row[4]) .. ' (0 means that it is not in use). Read the memory again, and retry.',
            { version = versions[key], index = index - 1 })
        end
        versions[key], changed[key] = versions[key] + 1, true
      end
    end
    row.version = versions[key] or 1
  end
  if bytes > 0 then need_room(stamp, bytes) end

  local reply = { int(now()) }
  for index, row in ipairs(rows) do
    local key = row[2] .. row[1]
    local seq = row.earlier or add(row, ARGV[index + 2], seqs[key])
    if row[2] ~= '' then seqs[key] = seq end
    if row[6] ~= '' then note_written(stamp, row[6], seq, row.note) end
    reply[#reply + 1] = (row.earlier and '-' or '') .. seq .. ' ' .. int(row.version)
  end
  touched_by(stamp.source)
  return table.concat(reply, ' ')
end)
