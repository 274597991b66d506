"""The context in which a server keeps this process's arrays.

Each array is a member of one dict there. It stays lazy at first, so that steps still fuse and skip
what nobody reads. Left at that, an iterative algorithm would compute its whole past at each test
for convergence. So whatever the process still refers to is persisted as soon as anything that
depends on it is fetched, and a chain that nobody looks at is persisted when it grows long.

A step needs a request only to learn the facts about its result. Where those are known, it waits in
a queue, which is sent before anything else that uses the context.
"""

from __future__ import annotations

import atexit
import copy
import os
import secrets
import threading
import time
import weakref
from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from eindb import _session, errors
from eindb._expression import Expression, Part, frozen, program_of
from eindb._facts import Facts, kind_of_call
from eindb._program import ARRAYS, Program, Slot
from eindb._session import Session

# The steps after which a small array is persisted unasked. At twice as many, any array is.
LONGEST_CHAIN = 64
LONGEST_QUEUE = 128
MOST_KINDS_OF_CALL = 1024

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
        self._known: dict[Hashable, Facts] = {}
        self._queue: list[list[Part]] = []
        self._queue_lock = threading.RLock()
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
        self,
        session: Session,
        parts: Sequence[Part],
        change: Sequence[Part] = (),
        facts: Facts | None = None,
    ) -> tuple[Slot, Facts | None]:
        """A new slot for the value of `parts`, with facts if that is a tensor.

        `change` is the rest of a statement that starts with the slot, such as `[0] = 1`. A caller
        gives `facts` if it knows them, and that the step cannot fail.
        """
        slot = Slot(self._id, secrets.token_hex(8), self._send_queue)
        step = None if change else self._over_slots(parts)
        kind = kind_of_call([getattr(x, "_facts", x) for x in parts]) if step else None
        if step and (facts := facts or self._known.get(kind)):
            sources = [part for part in step if isinstance(part, Slot)]
            self._enqueue([slot, " = ", *map(frozen, step), "\n"])
        else:
            changing = ["\n", slot.text, *change] if change else []
            program = program_of([slot.text, " = ", *parts, *changing], "_sent_")
            sources = list(program.slots)
            try:
                reply = self._run(session, _cleared(program).followed_by(f"_facts_({slot.text})"))
            except errors.NotFoundError:
                if self._is_open() or sources:
                    raise
                return Workspace.of(session).bind(session, parts, change)
            facts = reply and Facts(reply[0], tuple(reply[1]), reply[2])
            if kind is not None and facts:
                if len(self._known) >= MOST_KINDS_OF_CALL:
                    self._known.clear()
                self._known[kind] = facts
        weakref.finalize(slot, self._release, slot.key, os.getpid())

        if change or len(parts) > 1:  # A lone part has its values already.
            self._record(slot, sources, is_small=bool(facts and facts.is_small))
            steps = self._histories[slot].steps
            if facts and steps >= LONGEST_CHAIN * (1 if facts.is_small else 2):
                self._persist([*self._small_ancestors(slot), slot])
        return slot, facts

    def prepare_to_fetch(self, slot: Slot, *, itself: bool) -> None:
        """Persists the small arrays that computing `slot` would otherwise compute and forget."""
        if (history := self._histories.get(slot)) is not None:
            own = [slot] if itself and history.is_small else []
            self._persist([*self._small_ancestors(slot), *own])

    def _over_slots(self, parts: Sequence[Part]) -> list[Part] | None:
        """The parts with a slot for each tensor, if all of those are this context's."""
        step: list[Part] = []
        for part in parts:
            if isinstance(part, Expression):
                part, *rest = part._parts
                if rest or not isinstance(part, Slot) or part.context != self._id:
                    return None
            step.append(part)
        return step

    def _enqueue(self, statement: list[Part]) -> None:
        with self._queue_lock:
            self._queue.append(statement)
            if len(self._queue) >= LONGEST_QUEUE:
                self._send_queue()

    def _send_queue(self) -> None:
        with self._queue_lock:
            queue, self._queue = self._queue, []
            if queue:
                program = program_of([part for step in queue for part in step], "_sent_")
                try:
                    self._run(self._session, _cleared(program))
                except (errors.UnreachableError, errors.BusyError, KeyboardInterrupt):
                    self._queue = queue
                    raise

    def _record(self, slot: Slot, sources: Sequence[Slot], is_small: bool) -> None:
        lazy = {source: past for source in sources if (past := self._histories.get(source))}
        older = {reference() for past in lazy.values() for reference in past.ancestors}
        ancestors = [each for each in {*lazy, *older} if each and each in self._histories]
        steps = 1 + max((past.steps for past in lazy.values()), default=0)
        self._histories[slot] = _History(steps, is_small, tuple(map(weakref.ref, ancestors)))

    def _small_ancestors(self, slot: Slot) -> list[Slot]:
        self._send_queue()  # It refers to arrays that the process no longer does.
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
        self._send_queue()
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


def _cleared(program: Program) -> Program:
    return program.followed_by("".join(f"\n{name} = None" for name in program.temporaries) + "\n")


_lock = threading.Lock()
_workspaces: weakref.WeakKeyDictionary[Session, Workspace] = weakref.WeakKeyDictionary()


@atexit.register
def _end_all() -> None:
    for workspace in set(_workspaces.values()):
        workspace._end()
