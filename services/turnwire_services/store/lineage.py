"""What a restore does to the record by which a database knows of it."""

import logging

from turnwire_actors import Lineage

log = logging.getLogger(__name__)


def after_restore(lineage: Lineage, now: float) -> Lineage:
    """The time rises even if the clock has gone back, so that every project notices."""
    log.warning("the database is a restored copy, so new ids skip ahead")
    # Adding the step keeps two restores of one backup apart while the clock is behind.
    step = lineage.restored_at - now
    return Lineage(restored_at=now if step < 0 else lineage.restored_at + step + 1)
