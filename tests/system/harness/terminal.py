"""Running a command on a terminal."""
import contextlib
import os
import pty
import select
import subprocess

from .waiting import PATIENCE


def converse(command, answers, **options):
    """Answers each prompt in turn. Returns the status, and all that the terminal showed."""
    ours, theirs = pty.openpty()
    child = subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, **options)
    os.close(theirs)
    shown, answers = "", list(answers)
    with contextlib.suppress(OSError):  # which is the other side closing
        while select.select([ours], [], [], PATIENCE)[0]:
            shown += os.read(ours, 4096).decode(errors="replace")
            if shown.endswith(": ") and answers:
                os.write(ours, f"{answers.pop(0)}\n".encode())
        child.kill()
    status = child.wait(PATIENCE)
    os.close(ours)
    return status, shown
