-- Erases what the index keeps of topics: their vectors and votes.
-- ARGV: the topics' ids.
-- include: memory
-- flags: allow-oom

for _, topic in ipairs(ARGV) do drop_derived(topic) end
