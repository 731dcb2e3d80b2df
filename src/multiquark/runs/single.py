"""One result, kept in a run."""

from multiquark.process import deferring_signals
from multiquark.progress import Listener
from multiquark.results.state import State
from multiquark.runs import archive
from multiquark.runs.job import Job
from multiquark.runs.pole_job import PoleJob
from multiquark.runs.store import Store
lazy from multiquark.results.resonances import Resonances


def stored_state(job: Job, store: Store, listener: Listener | None, started: float) -> State:
    """The stored result if it is finished; otherwise go on from it, or start, and store that, also after a signal."""
    store.ask({job.request.slot: job.request.key})
    earlier = store.read(job.request.key)
    if (
        earlier
        and earlier.finished
        and isinstance(state := archive.unpack(earlier, job.model, job.settings.device), State)
    ):
        return state
    with deferring_signals(store.resuming_hint) as interrupted:
        state, finished = job.resuming(earlier).run(listener, started, interrupted)
        store.keep(job.entry(state, finished), state)
    return state


def stored_resonances(job: PoleJob, store: Store) -> Resonances:
    """Only a whole search is stored."""
    store.ask({job.request.slot: job.request.key})
    if (entry := store.read(job.request.key)) and isinstance(result := archive.unpack(entry), Resonances):
        return result
    result = job.run()
    store.keep(job.entry(result), result)
    return result
