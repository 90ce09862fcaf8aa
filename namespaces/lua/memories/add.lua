-- Adds memories in order: all of them, or none.
-- ARGV: the write header; a JSON array with a row for each; then their bodies. A row is {
--   namespace_id, key_id or '', namespace, if_version?, ttl?, dedup_key? }.
-- Returns: the time, then the seq and the version of each, separated by spaces. A negative seq is a
--   memory that an earlier delivery of the task wrote.
-- include: write memories task_writes

-- The seq and version of a key's current memory; nil and 0 if it has none.
local function current(key)
  local last = redis.call('ZREVRANGEBYLEX', K.memory_keys, '(' .. key .. '\255', '[' .. key,
    'LIMIT', 0, 1)[1]
  if not last then return nil, 0 end
  local seq = int(number_at_end(last))
  if pop_due_timer('memory', seq) then
    erase_with_history(seq, 'memory.expired')
    return nil, 0
  end
  return seq, memory_info(seq).version
end

local function add(row, body, replaced)
  local seq = int(board().seq + 1)
  local record = string.format('[%d,%d,"%s","%s",%s,\n', now(), row.version, row.namespace_id,
    row.key_id, cjson.encode(row.namespace)) .. body .. ']'
  append_event('memory.added', { ref = 'mem-' .. seq, namespace = row.namespace })
  redis.call('HSET', K.memories, seq, record)
  redis.call('ZADD', K.memory_order, seq, seq)
  redis.call('ZADD', K.memories_by_namespace, 0, row.namespace_id .. padded(seq))
  if row.key_id ~= '' then
    redis.call('ZADD', K.memory_keys, 0, row.key_id .. row.namespace_id .. padded(seq))
  end
  if replaced then
    redis.call('HSET', K.memory_ends, replaced,
      'replaced ' .. seq .. ' ' .. int(now()) .. ' ' .. seq)
    mark_changed(replaced)
  end
  if row.ttl then set_timer('memory', seq, now() + row.ttl) end
  mark_changed(seq)
  add_bytes(#record + MEMORY_INDEX_BYTES)
  return seq
end

return write_once(function(header)
  local rows, seqs, versions, changed, bytes = cjson.decode(ARGV[2]), {}, {}, {}, 0
  for index, row in ipairs(rows) do
    local key, is_keyed = row.key_id .. row.namespace_id, row.key_id ~= ''
    if is_keyed and not versions[key] then seqs[key], versions[key] = current(key) end
    if row.dedup_key then
      row.earlier, row.member = find_earlier_write(header, row.dedup_key, function(seq)
        -- If the key has changed since, write it again, so that it ends with this delivery's value.
        if is_keyed then return seq == seqs[key] and not changed[key] end
        return redis.call('HEXISTS', K.memories, seq) == 1
      end)
    end
    if not row.earlier then
      bytes = bytes + #ARGV[index + 2] + MEMORY_INDEX_BYTES
      if is_keyed then
        if row.if_version and row.if_version ~= versions[key] then
          raise('version_mismatch', 'The key is at version ' .. int(versions[key]) .. ', not '
            .. int(row.if_version) .. ' (0 means that it is not in use). Read the memory again, '
            .. 'and retry.', { version = versions[key], index = index - 1 })
        end
        versions[key], changed[key] = versions[key] + 1, true
      end
    end
    row.version = versions[key] or 1
  end
  if bytes > 0 then require_space(header, bytes) end

  local reply = { int(now()) }
  for index, row in ipairs(rows) do
    local key = row.key_id .. row.namespace_id
    local seq = row.earlier or add(row, ARGV[index + 2], seqs[key])
    if row.key_id ~= '' then seqs[key] = seq end
    if row.dedup_key then record_write(header, row.dedup_key, seq, row.member) end
    reply[#reply + 1] = (row.earlier and '-' or '') .. seq .. ' ' .. int(row.version)
  end
  record_change_by(header.source)
  return table.concat(reply, ' ')
end)
