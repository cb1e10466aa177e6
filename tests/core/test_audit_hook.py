"""The one audit hook hands each event to its handlers, and never fails a test."""

import sys

import pytest

from passcov.instrument.audit_hook import AuditHook, frame_of_event
from passcov.model.catalog import Catalog
from passcov.protocol.shared_flags import WATCHING, SharedFlags


@pytest.fixture
def installed(monkeypatch):
    """The hooks that Python was given. A real one could not be taken out again."""
    hooks = []
    monkeypatch.setattr(sys, "addaudithook", hooks.append)
    return hooks


@pytest.fixture
def shared(tmp_path):
    flags = SharedFlags(str(tmp_path), Catalog())
    flags.bytes[WATCHING] = True
    return flags


def test_python_gets_one_hook_and_only_once_somebody_subscribes(installed, shared):
    hook = AuditHook(lambda: shared)
    assert installed == []
    hook.subscribe(["open"], print)
    hook.subscribe(["open", "exec"], print)
    assert len(installed) == 1


def test_a_handler_gets_only_its_own_events_and_only_while_the_trial_is_watched(installed, shared):
    seen = []
    AuditHook(lambda: shared).subscribe(["open"], lambda *event: seen.append(event))
    (raise_event,) = installed
    raise_event("open", ("watched",))
    raise_event("exec", ("another event",))
    shared.bytes[WATCHING] = False
    raise_event("open", ("unwatched",))
    assert seen == [("open", ("watched",))]


def test_a_handler_that_fails_stops_neither_the_test_nor_the_next_handler(installed, shared):
    frames = []
    hook = AuditHook(lambda: shared)
    hook.subscribe(["open"], lambda *_: 1 / 0)
    hook.subscribe(["open"], lambda *_: frames.append(frame_of_event()))
    (raise_event,) = installed
    raise_event("open", ())
    assert frames == [sys._getframe()]
