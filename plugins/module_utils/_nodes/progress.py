"""Telling how far a roll has got."""

from __future__ import annotations

from .._core.engine.plan import Target
from .._core.engine.run import Run
from .._core.words import counted


class Progress:
    def __init__(self, run: Run, subject: Target, total: int) -> None:
        self._run, self._subject, self._total = run, subject, total
        self._started = run.clock.now()
        self._told: int | None = None

    def words(self, done: int) -> str:
        """Such as "7 of 20, about 40 minutes left". The rest is taken to go at the pace so far."""
        count = f"{done} of {self._total}"
        if not 0 < done < self._total:
            return count
        minutes = max(1, round((self._run.clock.now() - self._started) / done * (self._total - done) / 60))
        left = counted(minutes, "minute") if minutes < 120 else counted(round(minutes / 60), "hour")
        return f"{count}, about {left} left"

    def tell(self, done: int) -> None:
        if done != self._told:
            self._told = done
            self._run.progress(f"{self._subject}: {self.words(done)}")
