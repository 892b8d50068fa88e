import os
import subprocess
import sys
import time
from functools import partial

import psutil
import pytest

from cellsense.batch.isolation import Limits, Pool, StoppedError

AMPLE = Limits(seconds=120, megabytes=4000)


@pytest.fixture(scope="module")
def pool():
    pool = Pool()
    yield pool
    pool.release()


def test_a_child_serves_many_calls_and_may_print(pool):
    child = pool.call(os.getpid, AMPLE)
    assert pool.call(partial(print, "noise", flush=True), AMPLE) is None
    assert pool.call(os.getpid, AMPLE) == child != os.getpid()


@pytest.mark.parametrize(
    ("function", "limits", "status"),
    [
        (partial(time.sleep, 600), Limits(0.1, 4000), "timeout"),
        (
            partial(exec, "import time; x = b'x' * 400_000_000; time.sleep(600)"),
            Limits(120, 300),
            "memory",
        ),
        (partial(os._exit, 9), AMPLE, "crashed"),
    ],
)
def test_a_call_that_does_not_return_is_stopped_and_the_next_runs(pool, function, limits, status):
    child = pool.call(os.getpid, AMPLE)
    with pytest.raises(StoppedError) as stopped:
        pool.call(function, limits)
    assert stopped.value.status == status
    assert not psutil.pid_exists(child)
    assert pool.call(partial(abs, -1), AMPLE) == 1


def test_a_busy_child_does_not_outlive_a_killed_parent():
    script = """if True:
        from functools import partial
        from cellsense.batch.isolation import Limits, Pool
        Pool().call(partial(exec, "import time; print('busy', flush=True); time.sleep(600)"),
                    Limits(600, 4000))
    """
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE) as parent:
        assert parent.stderr.readline() == b"busy\n"
        parent.kill()
        # The child shares the pipe, which ends only when both have gone.
        assert parent.communicate(timeout=60)[1] == b""
