-- Creates the board, unless it exists.
-- include: run_identity

if board().created == 0 then
  board().created = now()
  redis.call('HSET', K.meta, 'format', FORMAT, 'created', int(now()))
end
board_seed()
