"""The checks. Each judges by what clients saw and what the store holds."""

from tests.simulation.promises.approvals import Approvals
from tests.simulation.promises.concurrency import Concurrency
from tests.simulation.promises.coverage import Coverage
from tests.simulation.promises.deadlocks import Deadlocks
from tests.simulation.promises.durability import Durability
from tests.simulation.promises.durable_steps import DurableSteps
from tests.simulation.promises.fairness import Fairness
from tests.simulation.promises.handovers import Handovers
from tests.simulation.promises.memory import Memory
from tests.simulation.promises.notifications import Notifications
from tests.simulation.promises.outcomes import Outcomes
from tests.simulation.promises.ownership import Ownership
from tests.simulation.promises.preference import AnotherReceiver, AnotherWorker
from tests.simulation.promises.questions import Questions
from tests.simulation.promises.reading import Reading
from tests.simulation.promises.responses import Responses
from tests.simulation.promises.retries import Draining, Retries
from tests.simulation.promises.silence import SilentReceivers, SilentWorkers
from tests.simulation.promises.slices import Slices
from tests.simulation.promises.staleness import Staleness
from tests.simulation.promises.transcripts import Transcripts
from tests.simulation.promises.triggers import Triggers

PROMISES = (
    Durability, Responses, Ownership, Triggers, Approvals, Reading, Staleness, Outcomes, Deadlocks,
    Slices, DurableSteps, Questions, Retries, Draining, Notifications,
)  # fmt: skip
SHARING = (Concurrency, Fairness, SilentWorkers, SilentReceivers, AnotherWorker, AnotherReceiver)
CHECKS = (*PROMISES, *SHARING, Handovers, Transcripts, Memory, Coverage)
