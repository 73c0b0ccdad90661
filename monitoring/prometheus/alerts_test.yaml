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
