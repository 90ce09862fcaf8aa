-- Changes nothing, but Redis refuses it whenever it would refuse a script that writes.
-- flags: allow-oom

return 1
