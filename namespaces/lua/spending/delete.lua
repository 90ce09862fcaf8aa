-- Deletes totals.
-- ARGV: their kind, then for each its name and, if it is an attribute, its id.
-- include: spending
-- flags: allow-oom

for i = 2, #ARGV, 2 do
  pop_total(ARGV[1], ARGV[i])
  if ARGV[1] == 'attribute' then redis.call('HDEL', K.promotion_counts, ARGV[i + 1]) end
end
