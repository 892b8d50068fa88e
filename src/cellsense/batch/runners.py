"""Tasks run on this machine's cores or on a Dask cluster, each in a child process under limits."""

import operator
from collections.abc import Generator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from functools import partial

from cellsense.batch.isolation import Limits, Pool, StoppedError
from cellsense.batch.records import Status
from cellsense.batch.tasks import Outcome, Task
from cellsense.core.extras import needs_extra
from cellsense.errors import CellsenseError

_CONNECT_SECONDS = 10
_CLUSTER_POOL = Pool()  # in each worker process of a cluster, shared by its threads


def run_locally(
    tasks: Sequence[Task], limits: Limits, workers: int
) -> Generator[Outcome, None, None]:
    """Give each task's outcome as it finishes."""
    pool, threads = Pool(), ThreadPoolExecutor(workers)
    try:
        for future in as_completed(threads.submit(_run, pool, task, limits) for task in tasks):
            yield future.result()
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        pool.abort()
        threads.shutdown()
        pool.release()


def run_on_cluster(
    tasks: Sequence[Task], limits: Limits, scheduler: str
) -> Generator[Outcome, None, None]:
    """Give each task's outcome as it finishes. Dask moves the tasks of a worker that dies."""
    with needs_extra("dask"):
        import distributed

    try:
        client = distributed.Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise CellsenseError(f"cannot reach a Dask scheduler at {scheduler}: {error}") from error
    with client:
        # Partials keep Dask from looking inside a task, or calling it.
        calls = [partial(_run_on_worker, task, limits) for task in tasks]
        pending = dict(zip(client.map(operator.call, calls, pure=False), tasks, strict=True))
        for future in distributed.as_completed(pending, loop=client.loop):
            task = pending.pop(future)
            try:
                yield future.result()
            except distributed.KilledWorker:
                yield task.failure(Status.CRASHED, "every Dask worker that took it died")
            except (CancelledError, ImportError) as error:
                raise CellsenseError(f"the Dask cluster cannot go on: {error}") from error
            future.release()
        client.run(_release_on_worker, on_error="ignore")


def _run(pool: Pool, task: Task, limits: Limits) -> Outcome:
    try:
        return pool.call(task, limits)
    except StoppedError as error:
        return task.failure(error.status, str(error))


def _run_on_worker(task: Task, limits: Limits) -> Outcome:
    return _run(_CLUSTER_POOL, task, limits)


def _release_on_worker() -> None:
    _CLUSTER_POOL.release()
