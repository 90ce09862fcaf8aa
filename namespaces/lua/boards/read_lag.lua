-- Reads how far the controller is behind.
-- Returns: its cursor, how many entries come after that, the age of the first in microseconds, and
--   1 if a controller holds the board.
-- include: log_reader lease
-- flags: no-writes

local cursor = tonumber(redis.call('HGET', K.meta, 'cursor')) or 0
local oldest = time_at(cursor + 1)
return {
  cursor, board().seq - cursor, oldest > 0 and now() - oldest or 0,
  lease_is_free('controller', '', '') and 0 or 1,
}
