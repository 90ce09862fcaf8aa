-- Deletes and stores blobs.
-- ARGV: the write header, how many names must exist, how many to delete, those names, and then for
--   each blob its name, its stored form (a large one's without its bytes), and '1' if it must be
--   new.
-- include: write blobs

return write_once(function(header)
  local first_delete = 4 + ARGV[2]
  local first_blob = first_delete + ARGV[3]
  for i = 4, first_delete - 1 do
    if redis.call('HEXISTS', K.blobs, ARGV[i]) == 0 then
      raise('not_found', 'No blob has the key in needs[' .. (i - 4) .. '], so nothing was '
        .. 'written. Store that blob too.', { field = 'needs' })
    end
  end
  local size, uploads = 0, {}
  for i = first_blob, #ARGV, 3 do
    size = size + BLOB_BYTES + 2 * #ARGV[i] + #ARGV[i + 1]
    local upload, parts = string.match(ARGV[i + 1], '^@(%S+) (%d+)$')
    if upload then
      local staged = redis.call('HGET', K.blob_uploads, upload)
      if uploads[upload] or parse_size(staged) ~= tonumber(parts) then
        raise('wrong_state', 'The server does not hold exactly ' .. parts .. ' unused parts of '
          .. 'this upload; parts last 10 minutes. Send them again under a new name.')
      end
      uploads[upload] = staged
    end
  end
  if size > 0 then require_space(header, size) end

  for i = first_delete, first_blob - 1 do drop_blob(ARGV[i]) end
  for i = first_blob, #ARGV, 3 do
    local name, stored = ARGV[i], ARGV[i + 1]
    local is_taken = redis.call('HEXISTS', K.blobs, name) == 1
    if not is_taken or ARGV[i + 2] ~= '1' then
      if is_taken then drop_blob(name) end
      local upload = string.match(stored, '^@(%S+)')
      if upload then
        stored = '@' .. upload .. ' ' .. uploads[upload]
        redis.call('HDEL', K.blob_uploads, upload)
        clear_timer('upload', upload)
      end
      redis.call('HSET', K.blobs, name, stored)
      redis.call('ZADD', K.blobs_in_order, 0, name)
      add_bytes(BLOB_BYTES + 2 * #name + #stored)
    end
  end
end)
