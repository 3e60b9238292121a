"""Files on the machine that runs the task: private writes, and locks between tasks."""

from __future__ import annotations

import errno
import fcntl
import hashlib
import os
import re
import tempfile
from contextlib import ExitStack
from pathlib import Path

from ..errors import Failure, Refused
from .jobs import Job
from .run import Run

STATE_VARIABLE = "CNCLOUD_STATE_DIR"
PRIVATE = 0o600


def state_files(suffix: str, *names: str) -> list[Path]:
    """Where a file of state is kept, and then where else an earlier release may have left it.

    A task runs in its playbook's folder, so a relative path is taken from the home folder, which all playbooks share.
    Version 0.1.0 took it from the playbook's folder.
    The name is readable, and its digest keeps apart names that differ only in case or punctuation.
    """
    given = Path(os.path.expanduser(os.environ.get(STATE_VARIABLE) or "~/.ansible/cncloud.k8s"))
    folders = dict.fromkeys([(Path.home() / given).resolve(), given.resolve()])
    digest = hashlib.sha256("\0".join(names).encode()).hexdigest()[:12]
    readable = re.sub(r"[^A-Za-z0-9-]+", "_", "-".join(names))[:120]
    return [folder / f"{readable}-{digest}.{suffix}" for folder in folders]


def write_private(path: Path, text: str) -> None:
    """Replaces a file in one step. No other user can read it at any moment, and it survives a crash."""
    try:
        descriptor, temporary = tempfile.mkstemp(dir=path.parent, prefix=".cncloud-")
        try:
            with open(descriptor, "w", encoding="utf-8") as file:
                file.write(text)
                file.flush()
                os.fsync(descriptor)
            os.replace(temporary, path)
        finally:
            Path(temporary).unlink(missing_ok=True)
    except OSError as error:
        raise Failure(f"Could not write {path}: {error.strerror}.") from None


def existing_text(dest: Path) -> str | None:
    """What a file that the user named as `dest` holds now."""
    if dest.is_dir() or not dest.parent.is_dir():
        raise Refused(f"dest: {str(dest)!r} is not allowed. It must be a file in a folder that exists.")
    try:
        return dest.read_text(encoding="utf-8", errors="replace") if dest.exists() else None
    except OSError as error:
        raise Refused(f"dest: could not read {dest}: {error.strerror}.") from None


def deliver(run: Run, dest: Path, text: str) -> bool:
    """Makes `dest` a private file that holds `text`, and says whether that is a change."""
    changed = existing_text(dest) != text or dest.stat().st_mode & 0o777 != PRIVATE
    if changed and not run.check_mode:
        write_private(dest.resolve(), text)
    return changed


def make_folder(run: Run, dest: Path) -> None:
    try:
        if not run.check_mode:
            dest.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise Refused(f"dest: {dest} cannot be made: {error.strerror}.") from None


def _check_writable(path: Path) -> None:
    """Raises what making or opening the file would raise, and makes nothing."""
    nearest = next(each for each in (path, *path.parents) if os.path.lexists(each))
    if nearest.is_dir() == (nearest == path):
        code = errno.EISDIR if nearest == path else errno.ENOTDIR
        raise OSError(code, os.strerror(code))
    folder = path.parent if nearest == path else nearest
    if not (os.access(nearest, os.W_OK) and os.access(folder, os.W_OK | os.X_OK)):
        raise OSError(errno.EACCES, os.strerror(errno.EACCES))


def _acquire(holder: ExitStack, path: Path, mode: int, waiting_for: str) -> Job[None]:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    while True:
        with ExitStack() as attempt:
            try:
                fcntl.flock(attempt.enter_context(path.open("a")), mode | fcntl.LOCK_NB)
            except BlockingIOError:
                pass
            else:
                holder.enter_context(attempt.pop_all())
                return
        yield waiting_for


def lock(run: Run, *names: str, essential: bool = True, shared: bool = False) -> Job[None]:
    """Holds a lock until the task ends. The system releases it if the task is killed."""
    path, *elsewhere = state_files("lock", *names)
    if essential and elsewhere:
        run.warn(f"{STATE_VARIABLE} is a relative path, and is taken as {path.parent}. Give an absolute path.")
    try:
        _check_writable(path)
        if not run.check_mode:
            waiting_for = f"another task on this machine to finish with {names[-1]}"
            yield from _acquire(run.cleanup, path, fcntl.LOCK_SH if shared else fcntl.LOCK_EX, waiting_for)
    except OSError as error:
        if essential:
            raise Refused(
                f"Could not lock {path}: {error.strerror}. Set {STATE_VARIABLE} to a writable folder."
            ) from None
