"""PeerMailbox: where each of a session's messages is.

New mail is checked in `posting`, and put in a queue by `filing`. Only queued mail can start a turn.
Informational mail and replies that nobody waits for are parked instead, and a turn sees only a
notice of them. This actor alone changes a message's delivery state, so the others send `Move`,
`Return` or `Retire` when a turn takes mail, gives it back or settles it.

A plain mailbox has no turns. Its mail is leased to receivers, and returns unless they settle it.
"""

from turnwire_actors.context import Handlers
from turnwire_actors.peer_mailbox import (
    closing,
    filing,
    handovers,
    leases,
    notices,
    notifying,
    posting,
    tasks,
    withdrawing,
)
from turnwire_api import internal as signals

HANDLERS: Handlers = {
    signals.Post: filing.on_post,
    signals.Notify: notifying.on_notify,
    signals.Move: handovers.on_move,
    signals.Return: handovers.on_return,
    signals.Retire: handovers.on_retire,
    signals.MissSteering: handovers.on_miss_steering,
    signals.ArmReplies: handovers.on_arm_replies,
    signals.DisarmResults: handovers.on_disarm_results,
    signals.ParkStaleResults: handovers.on_park_stale_results,
    signals.EmptyMailbox: handovers.on_empty_mailbox,
    signals.CloseMailbox: closing.on_close_mailbox,
    signals.MessageDue: handovers.on_message_due,
    signals.DeliveriesDue: leases.on_deliveries_due,
    signals.RetireNotice: notices.on_retire_notice,
    signals.CloseTask: tasks.on_close_task,
    signals.SweepTask: tasks.on_sweep_task,
    signals.DiscardMail: handovers.on_discard_mail,
    signals.FinishMail: handovers.on_finish_mail,
    signals.CopyToMembers: posting.on_copy_to_members,
    signals.WithdrawCopies: withdrawing.on_withdraw_copies,
}
