"""The context in which a server keeps this process's arrays.

Each array is a member of one dict there. It stays lazy at first, so that steps still fuse and skip
what nobody reads. Left at that, an iterative algorithm would compute its whole past at each test
for convergence. So whatever the process still refers to is persisted as soon as anything that
depends on it is fetched, and a chain that nobody looks at is persisted when it grows long.
"""

from __future__ import annotations

import atexit
import copy
import math
import os
import secrets
import threading
import time
import weakref
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from eindb import _session, errors
from eindb._dtypes import item_size
from eindb._expression import Part, program_of
from eindb._program import ARRAYS, Program, Slot
from eindb._session import Session

# A larger array stays lazy, since all that is wanted of it may be a slice or a sum.
SMALL_BYTES = 16 << 20
# The steps after which a small array is persisted unasked. At twice as many, any array is.
LONGEST_CHAIN = 64

_PROLOGUE = f"""
{ARRAYS} = {{}}
def _facts_(x):
    return [*x.schema, x.layout] if isinstance(x, np.ndarray) else None
def _floor_divide_(x, y):
    quotient = np.floor_divide(x, y)
    if quotient.dtype.kind != "f":
        return quotient
    return np.where(np.isinf(x) | np.isinf(y), np.floor(np.divide(x, y)), quotient)
"""


@dataclass(frozen=True)
class Facts:
    dtype: str
    shape: tuple[int, ...]
    layout: str

    @property
    def is_small(self) -> bool:
        return math.prod(self.shape) * item_size(self.dtype) <= SMALL_BYTES


@dataclass(frozen=True)
class _History:
    """Of a slot that has not been persisted."""

    steps: int
    is_small: bool
    ancestors: tuple[weakref.ref[Slot], ...]


class Workspace:
    """Sessions with one URL and token share it. It lasts while any of them does."""

    def __init__(self, session: Session) -> None:
        # A copy joins no transaction, and does not keep the original alive.
        self._session = copy.copy(session)
        self._process = os.getpid()
        self._id: str = session.manage("POST", "/v1/contexts")["id"]
        self._histories: weakref.WeakKeyDictionary[Slot, _History] = weakref.WeakKeyDictionary()
        self._released: set[str] = set()
        self._run(self._session, Program(_PROLOGUE, {}))
        threading.Thread(target=self._tend, daemon=True).start()

    @staticmethod
    def of(session: Session) -> Workspace:
        with _lock:
            if session not in _workspaces:
                account = session.transport.account
                shared = [w for s, w in _workspaces.items() if s.transport.account == account]
                _workspaces[session] = shared[0] if shared else Workspace(session)
            return _workspaces[session]

    def bind(
        self, session: Session, parts: Sequence[Part], change: Sequence[Part] = ()
    ) -> tuple[Slot, Facts | None]:
        """A new slot for the value of `parts`, with facts if that is a tensor.

        `change` is the rest of a statement that starts with the slot, such as `[0] = 1`.
        """
        slot = Slot(self._id, secrets.token_hex(8))
        changing = ["\n", slot.text, *change] if change else []
        program = program_of([slot.text, " = ", *parts, *changing], "_sent_")
        clearing = "".join(f"\n{name} = None" for name in program.temporaries)
        try:
            reply = self._run(session, program.followed_by(f"{clearing}\n_facts_({slot.text})"))
        except errors.NotFoundError:
            if self._is_open() or program.slots:
                raise
            return Workspace.of(session).bind(session, parts, change)
        weakref.finalize(slot, self._release, slot.key, os.getpid())

        facts = reply and Facts(reply[0], tuple(reply[1]), reply[2])
        if change or len(parts) > 1:  # A lone part has its values already.
            self._record(slot, program.slots, is_small=bool(facts and facts.is_small))
            steps = self._histories[slot].steps
            if facts and steps >= LONGEST_CHAIN * (1 if facts.is_small else 2):
                self._persist([*self._small_ancestors(slot), slot])
        return slot, facts

    def prepare_to_fetch(self, slot: Slot, *, itself: bool) -> None:
        """Persists the small arrays that computing `slot` would otherwise compute and forget."""
        if (history := self._histories.get(slot)) is not None:
            own = [slot] if itself and history.is_small else []
            self._persist([*self._small_ancestors(slot), *own])

    def _record(self, slot: Slot, sources: Sequence[Slot], is_small: bool) -> None:
        lazy = {source: past for source in sources if (past := self._histories.get(source))}
        older = {reference() for past in lazy.values() for reference in past.ancestors}
        ancestors = [each for each in {*lazy, *older} if each and each in self._histories]
        steps = 1 + max((past.steps for past in lazy.values()), default=0)
        self._histories[slot] = _History(steps, is_small, tuple(map(weakref.ref, ancestors)))

    def _small_ancestors(self, slot: Slot) -> list[Slot]:
        history = self._histories.get(slot)
        alive = filter(None, (reference() for reference in history.ancestors)) if history else ()
        return [each for each in alive if (past := self._histories.get(each)) and past.is_small]

    def _persist(self, slots: Sequence[Slot]) -> None:
        if slots:
            members = f"[{', '.join(slot.text for slot in slots)}]"
            self._run(self._session, Program(f"{members} = persist({members})", {}))
        for slot in slots:
            self._histories.pop(slot, None)

    def _release(self, key: str, process: int) -> None:
        # The garbage collector calls this, so it sends nothing. A fork frees only its own slots.
        if process == os.getpid():
            self._released.add(key)

    def _run(self, session: Session, program: Program) -> Any:
        """Runs a program whose locals are kept, and frees the slots that were released."""
        if released := self._released.copy():
            kept = f"k: x for k, x in {ARRAYS}.items() if k not in {dict.fromkeys(released)}"
            program = program.preceded_by(f"{ARRAYS} = {{{kept}}}\n")
        if any(slot.context != self._id for slot in program.slots):
            raise errors.NotFoundError(
                "an array is lost, since its server has restarted, or belongs to another token"
            )
        reply = session.evaluate(replace(program, slots=()), context=self._id)
        self._released.difference_update(released)
        return reply

    def _is_open(self) -> bool:
        """If the server has lost the context, later arrays get another."""
        with suppress(errors.NotFoundError):
            self._session.manage("GET", f"/v1/contexts/{self._id}")
            return True
        with _lock:
            for session in [s for s, workspace in _workspaces.items() if workspace is self]:
                del _workspaces[session]
        return False

    def _tend(self) -> None:
        while True:
            time.sleep(_session.RENEWAL_SECONDS)
            with _lock:
                if self not in _workspaces.values():
                    break
            with suppress(errors.Error):  # The next real request will meet it too.
                self._run(self._session, Program("0", {}))
        self._end()

    def _end(self) -> None:
        if self._process == os.getpid():
            with suppress(errors.Error):  # It expires by itself.
                self._session.manage("DELETE", f"/v1/contexts/{self._id}")


_lock = threading.Lock()
_workspaces: weakref.WeakKeyDictionary[Session, Workspace] = weakref.WeakKeyDictionary()


@atexit.register
def _end_all() -> None:
    for workspace in set(_workspaces.values()):
        workspace._end()
