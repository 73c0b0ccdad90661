# Run with `promtool test rules alerts_test.yaml`.
rule_files: [alerts.yaml]
tests:
  - name: parked, held and scheduled mail fires nothing, however old
    interval: 1m
    input_series:
      - series: 'turnwire_queue_oldest_age_seconds{lane="response", state="parked"}'
        values: 86400+60x60
      - series: 'turnwire_queue_oldest_age_seconds{lane="response", state="held"}'
        values: 86400+60x60
      - series: 'turnwire_queue_oldest_age_seconds{lane="response", state="scheduled"}'
        values: 86400+60x60
      - series: 'turnwire_queue_oldest_age_seconds{lane="work", state="parked"}'
        values: 86400+60x60
      - series: 'turnwire_queue_oldest_age_seconds{lane="work", state="held"}'
        values: 86400+60x60
      - series: 'turnwire_queue_oldest_age_seconds{lane="work", state="scheduled"}'
        values: 86400+60x60
      - series: 'turnwire_queue_oldest_age_seconds{lane="ambient", state="parked"}'
        values: 86400+60x60
      - series: 'turnwire_queue_oldest_age_seconds{lane="ambient", state="held"}'
        values: 86400+60x60
      - series: 'turnwire_queue_oldest_age_seconds{lane="ambient", state="scheduled"}'
        values: 86400+60x60
    promql_expr_test:
      - {expr: ALERTS, eval_time: 60m, exp_samples: []}

  - name: old mail that drains just after its release fires nothing
    interval: 1m
    input_series:
      - series: 'turnwire_queue_oldest_age_seconds{lane="work", state="queued"}'
        values: 0 86400 0 0 0
      - series: 'turnwire_queue_oldest_age_seconds{lane="response", state="queued"}'
        values: 0 86400 0 0 0
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertstate="firing"}[5m])
        eval_time: 4m
        exp_samples: []

  - name: a result that waits
    interval: 1m
    input_series:
      - series: 'turnwire_queue_oldest_age_seconds{lane="response", state="queued"}'
        values: 0+60x20
    alert_rule_test:
      - {alertname: TurnwireResponsesWaiting, eval_time: 7m}
      - alertname: TurnwireResponsesWaiting
        eval_time: 9m
        exp_alerts:
          - exp_labels: {severity: warning, lane: response, state: queued}
            exp_annotations:
              summary: A result waits for a turn or a receiver. Run `turnwire top`.

  - name: queues that stall
    interval: 1m
    input_series:
      - series: 'turnwire_queue_oldest_age_seconds{lane="work", state="queued"}'
        values: 0+60x20
      - series: 'turnwire_queue_oldest_age_seconds{lane="ambient", state="queued"}'
        values: 0+60x20
    alert_rule_test:
      - {alertname: TurnwireQueueStalled, eval_time: 17m}
      - alertname: TurnwireQueueStalled
        eval_time: 19m
        exp_alerts:
          - exp_labels: {severity: warning, lane: work, state: queued}
            exp_annotations:
              summary: Mail waits for a worker or a receiver. Run `turnwire top`.
          - exp_labels: {severity: warning, lane: ambient, state: queued}
            exp_annotations:
              summary: Mail waits for a worker or a receiver. Run `turnwire top`.

  - name: mail behind a retry of twenty minutes, which then finds no worker
    interval: 1m
    input_series:
      - series: 'turnwire_queue_oldest_age_seconds{lane="work", state="queued"}'
        values: 0+60x25
      - series: 'turnwire_queue_oldest_due_age_seconds{lane="work"}'
        values: 0x19 1200+60x5
      - series: 'turnwire_queue_oldest_age_seconds{lane="response", state="queued"}'
        values: 0+60x25
      - series: 'turnwire_queue_oldest_due_age_seconds{lane="response"}'
        values: 0x25
    alert_rule_test:
      - {alertname: TurnwireResponsesWaiting, eval_time: 19m}
      - {alertname: TurnwireQueueStalled, eval_time: 19m}
      - alertname: TurnwireQueueStalled
        eval_time: 23m
        exp_alerts:
          - exp_labels: {severity: warning, lane: work, state: queued}
            exp_annotations:
              summary: Mail waits for a worker or a receiver. Run `turnwire top`.

  - name: a server that is down
    interval: 1m
    input_series:
      - series: 'up{job="turnwire"}'
        values: 1 0x5
      - series: 'up{job="other"}'
        values: 0x6
    alert_rule_test:
      - {alertname: TurnwireDown, eval_time: 2m}
      - alertname: TurnwireDown
        eval_time: 4m
        exp_alerts:
          - exp_labels: {severity: critical, job: turnwire}
            exp_annotations:
              summary: The server does not answer scrapes.

  - name: a store that fails
    interval: 1m
    input_series:
      - series: 'turnwire_store_up'
        values: 1 1 0x5
    alert_rule_test:
      - {alertname: TurnwireStoreFailing, eval_time: 1m}
      - alertname: TurnwireStoreFailing
        eval_time: 4m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: Commits fail, so nothing is accepted. The server's log has the cause.

  - name: commits that become slow
    interval: 1m
    input_series:
      - series: 'turnwire_commit_seconds_bucket{le="0.25"}'
        values: 0+100x20 2000x20
      - series: 'turnwire_commit_seconds_bucket{le="1.0"}'
        values: 0+100x41
      - series: 'turnwire_commit_seconds_bucket{le="+Inf"}'
        values: 0+100x41
    alert_rule_test:
      - {alertname: TurnwireCommitsSlow, eval_time: 20m}
      - alertname: TurnwireCommitsSlow
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Commits take over half a second. Look at the disk or the database.

  - name: a confirmation that nobody answers
    interval: 1m
    input_series:
      - series: 'turnwire_confirmation_oldest_age_seconds'
        values: 0+60x40
    alert_rule_test:
      - {alertname: TurnwireConfirmationWaiting, eval_time: 30m}
      - alertname: TurnwireConfirmationWaiting
        eval_time: 31m
        exp_alerts:
          - exp_labels: {severity: info}
            exp_annotations:
              summary: A confirmation waits for an approver. Run `turnwire pending`.

  - name: a dead letter
    interval: 1m
    input_series:
      - series: 'turnwire_message_transitions_total{kind="reply_required", state="dead"}'
        values: 0x5 1x5
      - series: 'turnwire_message_transitions_total{kind="reply_required", state="consumed"}'
        values: 0+9x11
    alert_rule_test:
      - {alertname: TurnwireDeadLetters, eval_time: 5m}
      - alertname: TurnwireDeadLetters
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Mail has run out of attempts. Run `turnwire dead-letters`.

  - name: turns that keep being lost, but not one deployment's
    interval: 1m
    input_series:
      - series: 'turnwire_turns_total{outcome="lost"}'
        values: 0 0 20x28 21+1x40
    alert_rule_test:
      - {alertname: TurnwireTurnsLost, eval_time: 18m}
      - alertname: TurnwireTurnsLost
        eval_time: 60m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Workers keep losing turns. The server's log names the sessions.

  - name: a stopped session
    interval: 1m
    input_series:
      - series: 'turnwire_sessions_stopped'
        values: 0 0 1 1
    alert_rule_test:
      - {alertname: TurnwireSessionStopped, eval_time: 1m}
      - alertname: TurnwireSessionStopped
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: An agent acted outside a turn. The server's log names its session.

  - name: a link that is down
    interval: 1m
    input_series:
      - series: 'turnwire_outbox_oldest_age_seconds{destination="link"}'
        values: 0+60x10
    alert_rule_test:
      - {alertname: TurnwireOutboxStalled, eval_time: 5m}
      - alertname: TurnwireOutboxStalled
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, destination: link}
            exp_annotations:
              summary: Mail cannot reach a linked server or another project.

  - name: an agent whose every turn begins to fail, beside one that fails a few
    interval: 15s
    input_series:
      - series: 'turnwire_agent_turns_total{agent="support", outcome="completed", instance="a"}'
        values: 0+10x40 400x20
      - series: 'turnwire_agent_turns_total{agent="support", outcome="failed", instance="a"}'
        values: 0x40 5+5x20
      - series: 'turnwire_agent_turns_total{agent="support", outcome="retried", instance="b"}'
        values: 0x40 5+5x20
      - series: 'turnwire_agent_turns_total{agent="search", outcome="completed"}'
        values: 0+10x60
      - series: 'turnwire_agent_turns_total{agent="search", outcome="failed"}'
        values: 0+2x60
    alert_rule_test:
      - {alertname: TurnwireAgentFailing, eval_time: 10m}
      - alertname: TurnwireAgentFailing
        eval_time: 13m
        exp_alerts:
          - exp_labels: {severity: critical, agent: support}
            exp_annotations:
              summary: Most turns of support fail. Run `turnwire requests --outcome failed`.

  - name: a deploy that hands turns back, and one failure of a quiet agent, fire nothing
    interval: 15s
    input_series:
      - series: 'turnwire_agent_turns_total{agent="support", outcome="handed_back"}'
        values: 0+10x40
      - series: 'turnwire_agent_turns_total{agent="support", outcome="failed"}'
        values: 0x40
      - series: 'turnwire_agent_sessions_unserved{agent="support"}'
        values: 0x4 10x4 0x30
      - series: 'turnwire_agent_turns_total{agent="quiet", outcome="failed"}'
        values: 0x8 1x30
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertstate="firing"}[10m])
        eval_time: 10m
        exp_samples: []

  - name: an agent with work and no worker
    interval: 15s
    input_series:
      - series: 'turnwire_agent_sessions_unserved{agent="billing"}'
        values: 0 1x20
    alert_rule_test:
      - alertname: TurnwireAgentHasNoWorker
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, agent: billing}
            exp_annotations:
              summary: Work waits for billing, and no worker serves it.

  - name: turns that grow slow and costly, beside those that always were
    interval: 5m
    input_series:
      - series: 'turnwire_agent_turn_seconds_count{agent="support"}'
        values: 0+10x48
      - series: 'turnwire_agent_turn_seconds_sum{agent="support"}'
        values: 0+50x36 2400+600x11
      - series: 'turnwire_agent_turn_seconds_count{agent="coder"}'
        values: 0+10x48
      - series: 'turnwire_agent_turn_seconds_sum{agent="coder"}'
        values: 0+6000x48
      - series: 'turnwire_agent_tokens_total{agent="support", type="input"}'
        values: 0+10000x36 860000+500000x11
      - series: 'turnwire_agent_tokens_total{agent="coder", type="input"}'
        values: 0+500000x48
    alert_rule_test:
      - {alertname: TurnwireAgentSlow, eval_time: 3h}
      - {alertname: TurnwireAgentUsageHigh, eval_time: 3h}
      - alertname: TurnwireAgentSlow
        eval_time: 3h45m
        exp_alerts:
          - exp_labels: {severity: info, agent: support}
            exp_annotations:
              summary: Turns of support take four times as long as in the day before.
      - alertname: TurnwireAgentUsageHigh
        eval_time: 3h45m
        exp_alerts:
          - exp_labels: {severity: warning, agent: support}
            exp_annotations:
              summary: The agent support uses four times the tokens of its busiest hour in the day before.
