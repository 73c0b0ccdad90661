"""Session: who a session is, and what it has asked and been asked.

It holds the profile, the generation and the saved state. It also gives every request and
confirmation its one outcome: whoever wants one ended sends `Settle`, and the first to arrive wins.
Settling then tells the other actors, so that the request's turn stops, its reply is filed and its
waits end.

It remembers the requests that the session has sent. When the work that sent them is cancelled, it
withdraws those that are undelivered, and disarms the rest so that their replies wake nobody.

When a session is deleted, it is the last to act: it removes what every actor has stored for it.
"""

from turnwire_actors.context import Handlers
from turnwire_actors.session import (
    cancelling,
    erasing,
    saved_state,
    sent_requests,
    settlement,
)
from turnwire_api import internal as signals

HANDLERS: Handlers = {
    signals.CancelSession: cancelling.on_cancel_session,
    signals.CancelDelegations: cancelling.on_cancel_delegations,
    signals.StateSaved: saved_state.on_state_saved,
    signals.RequestSent: sent_requests.on_request_sent,
    signals.SentRequestEnded: sent_requests.on_sent_request_ended,
    signals.ScopeEnded: cancelling.on_scope_ended,
    signals.TurnEnded: sent_requests.on_turn_ended,
    signals.SpendApprovals: sent_requests.on_spend_approvals,
    signals.Settle: settlement.on_settle,
    signals.Steered: settlement.on_steered,
    signals.Undelivered: settlement.on_undelivered,
    signals.CancelTree: cancelling.on_cancel_tree,
    signals.CancelStarted: cancelling.on_cancel_started,
    signals.EndSent: cancelling.end_sent,
    signals.EraseTree: erasing.on_erase_tree,
}
