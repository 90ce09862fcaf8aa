-- Reads a page of a hash or a sorted set, without what has changed since the export began.
-- KEYS: after the declared ones, that key.
-- ARGV: its name, 'HSCAN' or 'ZSCAN', a cursor and a count.
-- Returns: the next cursor, and the fields with their values.
-- flags: no-writes

local page, rows = redis.call(ARGV[2], KEYS[DECLARED + 1], ARGV[3], 'COUNT', ARGV[4]), {}
for i = 1, #page[2], 2 do
  if redis.call('HEXISTS', K.journal, ARGV[1] .. '\n' .. page[2][i]) == 0 then
    table.insert(rows, page[2][i])
    table.insert(rows, page[2][i + 1])
  end
end
return { page[1], rows }
