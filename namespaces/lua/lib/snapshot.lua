-- A board's one snapshot: a copy of its keys that an export reads or a restore fills.
-- KEYS: after the declared ones, all the board's keys, and then their copies in the same order.
-- include: lease

local SNAPSHOT_TIMEOUT = 120 * 1000000
local KEY_COUNT = (#KEYS - DECLARED) / 2

local function drop_snapshot()
  for i = 1, KEY_COUNT do redis.call('UNLINK', KEYS[DECLARED + KEY_COUNT + i]) end
  drop_lease('snapshot', '')
end

local function lease_snapshot(token)
  grant_lease('snapshot', '', { token = token, watched = true }, SNAPSHOT_TIMEOUT)
end

local function require_snapshot(token)
  if not renew_lease('snapshot', '', token, SNAPSHOT_TIMEOUT) then
    raise('lease_lost', 'This export or restore was ended: by another of the same board, because '
      .. 'something was forgotten meanwhile, or after two idle minutes. Start it again.')
  end
end

local function require_empty_board(replace)
  if replace ~= '1' and (board().seq > 0 or board().bytes > 0) then
    raise('wrong_state', 'The board is not empty, and a restore would replace all of it. '
      .. 'Restore to another board, or say so: --replace, or replace=True.')
  end
end
