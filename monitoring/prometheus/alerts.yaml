# Age alerts look at queued mail alone: parked, held and scheduled mail is meant to wait.
# So is mail behind a retry, which the due age leaves out.
groups:
  - name: turnwire
    rules:
      - alert: TurnwireDown
        expr: up{job="turnwire"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The server does not answer scrapes.

      - alert: TurnwireStoreFailing
        expr: turnwire_store_up == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: Commits fail, so nothing is accepted. The server's log has the cause.

      - alert: TurnwireCommitsSlow
        expr: histogram_quantile(0.99, rate(turnwire_commit_seconds_bucket[5m])) > 0.5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Commits take over half a second. Look at the disk or the database.

      - alert: TurnwireResponsesWaiting
        expr: |
          turnwire_queue_oldest_age_seconds{lane="response", state="queued"} > 300
          unless ignoring (state) turnwire_queue_oldest_due_age_seconds <= 300
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: A result waits for a turn or a receiver. Run `turnwire top`.

      - alert: TurnwireQueueStalled
        expr: |
          turnwire_queue_oldest_age_seconds{lane!="response", state="queued"} > 900
          unless ignoring (state) turnwire_queue_oldest_due_age_seconds <= 900
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: Mail waits for a worker or a receiver. Run `turnwire top`.

      - alert: TurnwireConfirmationWaiting
        expr: turnwire_confirmation_oldest_age_seconds > 1800
        labels: {severity: info}
        annotations:
          summary: A confirmation waits for an approver. Run `turnwire pending`.

      - alert: TurnwireDeadLetters
        expr: sum without (kind, state) (increase(turnwire_message_transitions_total{state="dead"}[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: Mail has run out of attempts. Run `turnwire dead-letters`.

      - alert: TurnwireTurnsLost
        expr: sum without (outcome) (increase(turnwire_turns_total{outcome="lost"}[15m])) > 5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Workers keep losing turns. The server's log names the sessions.

      - alert: TurnwireSessionStopped
        expr: turnwire_sessions_stopped > 0
        labels: {severity: warning}
        annotations:
          summary: An agent acted outside a turn. The server's log names its session.

      - alert: TurnwireOutboxStalled
        expr: turnwire_outbox_oldest_age_seconds > 300
        labels: {severity: warning}
        annotations:
          summary: Mail cannot reach a linked server or another project.

  # These sum over a cluster's nodes. A turn that is handed back or cancelled is no failure.
  - name: turnwire-agents
    rules:
      - alert: TurnwireAgentFailing
        expr: |
          sum by (job, agent) (rate(turnwire_agent_turns_total{outcome=~"failed|lost|retried"}[2m]))
            / sum by (job, agent) (rate(turnwire_agent_turns_total{outcome!~"cancelled|handed_back"}[2m])) > 0.5
          and sum by (job, agent) (increase(turnwire_agent_turns_total{outcome=~"failed|lost|retried"}[5m])) >= 3
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: Most turns of {{ $labels.agent }} fail. Run `turnwire requests --outcome failed`.

      - alert: TurnwireAgentHasNoWorker
        expr: sum by (job, agent) (turnwire_agent_sessions_unserved) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Work waits for {{ $labels.agent }}, and no worker serves it.

      - alert: TurnwireAgentSlow
        expr: |
          sum by (job, agent) (rate(turnwire_agent_turn_seconds_sum[15m]))
            / sum by (job, agent) (rate(turnwire_agent_turn_seconds_count[15m])) > 10
          > 4 * sum by (job, agent) (rate(turnwire_agent_turn_seconds_sum[1d] offset 1h))
            / sum by (job, agent) (rate(turnwire_agent_turn_seconds_count[1d] offset 1h))
        for: 20m
        labels: {severity: info}
        annotations:
          summary: Turns of {{ $labels.agent }} take four times as long as in the day before.

      - alert: TurnwireAgentUsageHigh
        expr: |
          sum by (job, agent) (increase(turnwire_agent_tokens_total{type=~"input|output"}[1h])) > 1e6
          > 4 * sum by (job, agent) (max_over_time(increase(turnwire_agent_tokens_total{type=~"input|output"}[1h])[1d:30m] offset 1h))
        labels: {severity: warning}
        annotations:
          summary: The agent {{ $labels.agent }} uses four times the tokens of its busiest hour in the day before.
