-- Creates the board, unless it exists.

if board().created == 0 then
  redis.call('HSET', K.meta, 'format', FORMAT, 'created', int(now()))
end
