"""Waiting for a condition, instead of for a time."""
import time

# Only a failing test waits this long, so it can be generous to a loaded machine.
PATIENCE = 60


def wait_until(condition, what=None, timeout=PATIENCE):
    """Returns the first true result of `condition()`."""
    deadline = time.monotonic() + timeout
    pause = 0.005
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout} s for {what or condition}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.1)
    return result
