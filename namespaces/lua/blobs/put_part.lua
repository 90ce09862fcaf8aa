-- Stores the next part of an upload.
-- ARGV: the write header, the upload, the part's number, its bytes, the size limit of a blob.
-- include: write blobs

local UPLOAD_TIMEOUT = 600 * 1000000

return write_once(function(header)
  local upload, part, data = ARGV[2], tonumber(ARGV[3]), ARGV[4]
  local parts, bytes = parse_size(redis.call('HGET', K.blob_uploads, upload))
  if part ~= parts or redis.call('HEXISTS', K.blob_parts, upload .. ' ' .. part) == 1 then
    raise('wrong_state', 'Part ' .. part .. ' is not the next of this upload. Send the parts in '
      .. 'order from 0, under a name that no other blob has had.')
  end
  if bytes + #data > tonumber(ARGV[5]) then
    raise('limit_exceeded', 'The blob takes over ' .. ARGV[5] .. ' bytes. Stay within that, or '
      .. "raise limits.graph_checkpoint_bytes in the server's config file.",
      { limit = 'graph_checkpoint_bytes' })
  end
  require_space(header, #data)
  redis.call('HSET', K.blob_parts, upload .. ' ' .. part, data)
  redis.call('HSET', K.blob_uploads, upload, (part + 1) .. ' ' .. int(bytes + #data))
  set_timer('upload', upload, now() + UPLOAD_TIMEOUT)
  add_bytes(#data)
end)
