-- Makes the board exist, if it does not.

if board().created == 0 then
  redis.call('HSET', K.meta, 'format', FORMAT, 'created', int(now()))
end
