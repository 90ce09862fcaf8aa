-- A page of items, from a range of one of the two indexes.
-- ARGV: 'items' or 'states', from, to, most items, most bytes, and '1' to go backwards.
-- Returns: the last member read if more may follow, else '', then the items.
-- include: run_items
-- flags: no-writes

local most, budget = tonumber(ARGV[4]), tonumber(ARGV[5])
local members = redis.call(ARGV[6] == '1' and 'ZREVRANGEBYLEX' or 'ZRANGEBYLEX',
  ARGV[1] == 'items' and K.run_index or K.run_states, ARGV[2], ARGV[3], 'LIMIT', 0, most)
local reply = { '' }
for at, member in ipairs(members) do
  reply[at + 1] = get_item(string.match(member, '^%a+ (.*)$') or member)
  budget = budget - #reply[at + 1]
  if budget <= 0 or at == most then
    reply[1] = member
    break
  end
end
return reply
