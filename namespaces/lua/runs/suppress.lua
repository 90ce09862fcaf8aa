-- Puts an address on the suppression list, or takes it off. The first reason stands.
-- ARGV: the stamp; { id, address?, reason? }. Without an address, it is taken off.
-- keys: suppressions suppression_order
-- include: write
-- flags: allow-oom

return once(function(stamp)
  local ask = cjson.decode(ARGV[2])
  local stored = redis.call('HGET', K.suppressions, ask.id)
  if not ask.address then
    if not stored then
      refuse('not_found', 'That address is not on the suppression list. Check whether its domain is.')
    end
    redis.call('HDEL', K.suppressions, ask.id)
    redis.call('ZREM', K.suppression_order, ask.id)
    charge(-#stored - 200)
  elseif not stored then
    ask.by, ask.time = stamp.source, int(now())
    stored = cjson.encode(ask)
    need_room(stamp, #stored)
    redis.call('HSET', K.suppressions, ask.id, stored)
    redis.call('ZADD', K.suppression_order, 0, ask.id)
    charge(#stored + 200)
  end
end)
