-- A running estimate of the memory that a board takes in Redis.

-- A record's overhead beside its text. The scripts that add and erase it must use the same figure.
local OBSERVATION_BYTES, COMMAND_BYTES, CLAIM_BYTES = 600, 300, 300
local VERDICT_BYTES = 100

local size_changed = false

-- Adds `bytes`, which may be negative, to the board's size.
local function add_bytes(bytes)
  local meta = board()
  if not size_changed then
    size_changed = true
    on_exit(function() redis.call('HSET', K.meta, 'bytes', int(meta.bytes)) end)
  end
  meta.bytes = math.max(0, meta.bytes + bytes)
end

-- Raises unless `bytes` more fit under the limit in the write header.
local function require_space(header, bytes)
  if board().bytes + bytes > header.max_bytes then
    raise('limit_exceeded', 'The board is full: it holds about ' .. int(board().bytes)
      .. ' bytes, and the limit is ' .. int(header.max_bytes) .. '. Forget or delete what is not needed,'
      .. " or raise limits.board_bytes in the server's config file.", { limit = 'board_bytes' })
  end
end
