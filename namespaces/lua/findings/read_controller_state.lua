-- Reads the state that the corroboration stage starts from. This script also declares the keys that
-- only the controller's commits write.
-- Returns: its pending background work or '', the seqs of the applied policies, and open questions.
-- keys: corroboration applied_policies asks weights echoes sources lessons superseded conflicts
-- flags: no-writes

return {
  redis.call('HGET', K.corroboration, 'agenda') or '',
  redis.call('HVALS', K.applied_policies),
  redis.call('HGETALL', K.asks),
}
