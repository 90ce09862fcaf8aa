-- Reads a page of items from a range of one of the two indexes.
-- ARGV: 'items' or 'states', from, to, max items, max bytes, and '1' to go backwards.
-- Returns: the last member read if more may follow, else '', then the items.
-- include: run_items
-- flags: no-writes

local limit, bytes_left = tonumber(ARGV[4]), tonumber(ARGV[5])
local members = redis.call(ARGV[6] == '1' and 'ZREVRANGEBYLEX' or 'ZRANGEBYLEX',
  ARGV[1] == 'items' and K.run_index or K.run_states, ARGV[2], ARGV[3], 'LIMIT', 0, limit)
local reply = { '' }
for i, member in ipairs(members) do
  reply[i + 1] = get_item(string.match(member, '^%a+ (.*)$') or member)
  bytes_left = bytes_left - #reply[i + 1]
  if bytes_left <= 0 or i == limit then
    reply[1] = member
    break
  end
end
return reply
