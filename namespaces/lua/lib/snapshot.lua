-- A board's one snapshot: the copy of its keys that a restore fills, or the journal of an export.
-- KEYS: after the declared ones, all the board's keys, and then their copies in the same order.
-- include: lease

local SNAPSHOT_TIMEOUT = 120 * 1000000
local KEY_COUNT = (#KEYS - DECLARED) / 2

local function drop_snapshot()
  for i = 1, KEY_COUNT do redis.call('UNLINK', KEYS[DECLARED + KEY_COUNT + i]) end
  stop_journal()
  redis.call('UNLINK', K.journal)
  redis.call('HDEL', K.meta, 'journal')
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

-- Points `K`, and so every library, at the snapshot's keys. Returns the board's own keys, by name.
-- Call it before any write that has an exit hook.
local function switch_to_snapshot()
  local copies, live = {}, {}
  for i = 1, KEY_COUNT do copies[KEYS[DECLARED + i]] = KEYS[DECLARED + KEY_COUNT + i] end
  for name, key in pairs(K) do live[name], K[name] = key, copies[key] end
  cached_meta, cached_now = nil, nil
  stop_journal()
  return live
end

-- Calls `visit(field, value)` for one page of a hash. Returns the next cursor, which is '0' at the
-- end.
local function scan_page(key, cursor, visit, pattern, count)
  local page = redis.call('HSCAN', key, cursor, 'MATCH', pattern or '*', 'COUNT', count or 200)
  for i = 1, #page[2], 2 do visit(page[2][i], page[2][i + 1]) end
  return page[1]
end
