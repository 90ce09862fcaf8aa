# Every gateway reports every board, so board figures are taken with `max by (board)`.
groups:
  - name: blackboard
    rules:
      - alert: BlackboardProcessDown
        expr: up{job="blackboard"} == 0
        for: 1m
      - alert: BlackboardRedisAway
        expr: blackboard_redis_up == 0 or rate(blackboard_redis_failures_total[1m]) > 0
        for: 2m
      - alert: BlackboardNotReady
        expr: blackboard_ready == 0
        for: 2m
      - alert: BlackboardRedisNearlyFull
        expr: max by (node) (blackboard_redis_memory_used_bytes / (blackboard_redis_memory_max_bytes > 0)) > 0.8
        for: 1m
      - alert: BlackboardControllerBehind
        expr: max by (board) (blackboard_board_lag_seconds) > 30
        for: 1m
      - alert: BlackboardBoardUnreadable
        expr: max by (board) (blackboard_board_readable) == 0
        for: 2m
      - alert: BlackboardBoardNearlyFull
        expr: max by (board) (blackboard_board_bytes) > 0.8 * 4 * 1024 ^ 3
      - alert: BlackboardBreakerOpen
        expr: max by (board) (blackboard_board_open_breakers) > 0
        for: 5m
      - alert: BlackboardDeadTasks
        expr: max by (board, agent) (blackboard_board_tasks{state="dead"}) > 0
      - alert: BlackboardActionUnknown
        expr: max by (board) (blackboard_board_unknown_actions) > 0
        for: 5m
