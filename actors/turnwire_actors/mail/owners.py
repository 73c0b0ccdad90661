"""Which actor may change each field of a message, once it is stamped.

Any other field is fixed from then on. The simulator checks every write against this table.
"""

from turnwire_api.internal import ACTOR_PEER_MAILBOX, ACTOR_SESSION, ACTOR_TURN_OWNER

OWNERS = {
    ACTOR_PEER_MAILBOX: (
        "state", "queue", "attempts", "enqueued_at", "delivered_at", "ended_at", "stale", "wake",
        "superseded_by", "mode", "steer_missed", "deliver_at", "expires_at", "deadline", "copies",
        "return_to", "trail",
    ),
    ACTOR_SESSION: (
        "outcome", "error", "reply", "steered_into", "steering_requests", "disarmed", "turn",
        "spent", "answered_by", "on_behalf_of", "step",
    ),
    ACTOR_TURN_OWNER: ("job_worker", "interrupted", "interruption"),
}  # fmt: skip

CACHING = ("body", "size", "details", "bundle", "bundle_queue", "stored", "in_head")
"""These say only where the message is kept, and belong to `mail` itself."""
