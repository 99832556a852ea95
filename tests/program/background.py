"""A run that goes on while a test watches it and signals its ranks."""

import os
import re
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from harness import TIMEOUT_SECONDS, Results, set_flags

# Each rank notes its process id in the folder $0, and becomes the program once it is not held back.
NOTE_PID = """rank=${OMPI_COMM_WORLD_RANK:-${PMI_RANK:-0}}
echo $$ > "$0/new.$rank" && mv "$0/new.$rank" "$0/pid.$rank"
while [ -e "$0/hold.$rank" ]; do sleep 0.01; done
exec "$@"
"""


def is_alive(pid):
    try:
        return "(zombie)" not in Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return False


class Job:
    def __init__(self, process, notes, folder):
        self.process, self.notes, self.results = process, notes, Results(folder)

    @property
    def log(self):
        return (self.notes / "log").read_text(errors="replace")

    def wait_until(self, condition):
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not condition():
            assert self.process.poll() is None or condition(), f"the run ended too soon:\n{self.log}"
            assert time.monotonic() < deadline, f"the run hangs:\n{self.log}"
            time.sleep(0.001)

    def pid(self, rank):
        path = self.notes / f"pid.{rank}"
        self.wait_until(path.exists)
        return int(path.read_text())

    def has_signal(self, rank, kind, number):
        """Whether the signal is in one of the kernel's masks: SigCgt if it has a handler, ShdPnd while it waits."""
        status = Path(f"/proc/{self.pid(rank)}/status").read_text()
        mask = int(re.search(rf"{kind}:\s*(\w+)", status)[1], 16)
        return bool(mask >> (number - 1) & 1)

    def release(self, rank):
        (self.notes / f"hold.{rank}").unlink()

    def send(self, number, rank=0):
        os.kill(self.pid(rank), number)

    def kill(self):
        """Ends the launcher too: Open MPI's may crash or linger when its ranks die in MPI_Finalize."""
        if self.process.poll() is not None:
            return
        pids = [int(path.read_text()) for path in self.notes.glob("pid.*")]
        for pid in [self.process.pid, *pids]:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        while any(is_alive(pid) for pid in pids):
            time.sleep(0.001)

    def wait(self):
        """The exit status as a shell gives it."""
        status = self.process.wait(TIMEOUT_SECONDS)
        assert "runtime error:" not in self.log
        return 128 - status if status < 0 else status


@contextmanager
def background(slurry, case, *settings, output="out", ranks=1, held=()):
    """Runs with --resume, as a batch script does. The `held` ranks start only once they are released."""
    notes = Path(tempfile.mkdtemp(prefix="job", dir=slurry.folder))
    for rank in held:
        (notes / f"hold.{rank}").touch()
    arguments = ["run", slurry.write(case), "-o", output, "--resume", *set_flags(settings)]
    command = slurry.command(*arguments, ranks=ranks, rank_wrapper=["sh", "-c", NOTE_PID, notes])
    # What a killed launcher cannot clear away goes where pytest does.
    scratch = dict.fromkeys(["TMPDIR", "OMPI_MCA_btl_vader_backing_directory"], str(notes))
    with open(notes / "log", "w") as log:
        options = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log, "env": os.environ | scratch}
        with subprocess.Popen([str(word) for word in command], cwd=slurry.folder, **options) as process:
            job = Job(process, notes, slurry.folder / output)
            try:
                yield job
            finally:
                job.kill()
