-- Adds an address to the suppression list, or removes it. The first reason is kept.
-- ARGV: the write header; { id, address?, reason? }. Without an address, the entry is removed.
-- keys: suppressions suppression_order
-- include: write
-- flags: allow-oom

return write_once(function(header)
  local request = cjson.decode(ARGV[2])
  local stored = redis.call('HGET', K.suppressions, request.id)
  if not request.address then
    if not stored then
      raise('not_found',
        'That address is not on the suppression list. Check whether its domain is.')
    end
    redis.call('HDEL', K.suppressions, request.id)
    redis.call('ZREM', K.suppression_order, request.id)
    add_bytes(-#stored - 200)
  elseif not stored then
    request.by, request.time = header.source, int(now())
    stored = cjson.encode(request)
    require_space(header, #stored)
    redis.call('HSET', K.suppressions, request.id, stored)
    redis.call('ZADD', K.suppression_order, 0, request.id)
    add_bytes(#stored + 200)
  end
end)
