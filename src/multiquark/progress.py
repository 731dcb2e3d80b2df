"""What a `progress` function is told."""

from collections.abc import Callable
from typing import NamedTuple


class Update(NamedTuple):
    """One report of progress."""

    task: str
    stage: str
    step: int
    mass_mev: float
    error_mev: float
    remaining_mev: float
    """The estimated gain still to come; infinite until there is an estimate."""


class ScanUpdate(NamedTuple):
    """One report of a scan's progress."""

    stage: str
    done: int
    total: int
    bound: int
    failed: int
    seconds_left: float | None


type Listener = Callable[[Update], None]
type ScanListener = Callable[[ScanUpdate], None]
