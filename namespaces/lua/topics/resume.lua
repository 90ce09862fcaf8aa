-- What the controller needs before it weighs anything. The header also declares the keys that
-- only its commits write.
-- Returns: its agenda or '', the seqs of the policies that it has applied, and the open questions.
-- keys: corroboration applied_policies asks weights echoes sources lessons superseded conflicts
-- flags: no-writes

return {
  redis.call('HGET', K.corroboration, 'agenda') or '',
  redis.call('HVALS', K.applied_policies),
  redis.call('HGETALL', K.asks),
}
