import gc
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers import STATEMENT, Clock, error_of, request_for

from intent_runtime import Intent, IntentError
from intent_runtime.engine.lifecycle.machine import MAX_HISTORY

GOOD = request_for("Track it")


def test_a_corrected_handoff_keeps_its_history_and_shows_it_to_observers():
    clock, seen = Clock(), []
    handoff = Intent(clock=clock, on_transition=seen.append).prepare("Track it", output={"diagnostics": True})
    error_of(handoff.accept, "{")
    clock.now += 2
    result = handoff.accept(GOOD)
    assert [(each.event, each.source, each.target, each.time, each.reason) for each in handoff.history] == [
        ("prepare", None, "prepared", 1000, ""),
        ("reject", "prepared", "prepared", 1000, "MODEL_OUTPUT_INVALID"),
        ("accept", "prepared", "accepted", 1002, ""),
    ]
    assert (seen[0].request.input, seen[1].candidate, seen[2].result) == ("Track it", "{", result)
    assert result.diagnostics.to_dict() == {"durationMs": 2000, "modelCallCount": 0}
    assert "Track" not in repr(seen)


def test_an_accepted_handoff_has_one_result():
    handoff = Intent().prepare("Track it")
    first = handoff.accept(GOOD)
    wanted = first.to_dict()
    first.effective.intents.clear()
    assert all(handoff.accept(GOOD).to_dict() == wanted for _ in range(50))
    assert len(handoff.history) == MAX_HISTORY
    assert error_of(handoff.accept, STATEMENT).code == "HOST_SUBMISSION_CONFLICT"
    assert handoff.cancel() == "already_completed"


def test_of_many_threads_one_candidate_wins():
    handoff = Intent().prepare("Track it")

    def submit(number):
        try:
            return handoff.accept(GOOD | {"normalized": str(number)}).turn.normalized_input
        except IntentError as error:
            return error.code

    with ThreadPoolExecutor(16) as pool:
        answers = list(pool.map(submit, range(64)))
    assert set(answers) == {"HOST_SUBMISSION_CONFLICT", handoff.result.turn.normalized_input}


def test_the_last_rejection_repeats():
    handoff = Intent(limits={"maxSubmissions": 2}).prepare("Track it")
    error_of(handoff.accept, "{")
    last = error_of(handoff.accept, {"kind": "wrong"})
    assert (handoff.state, error_of(handoff.accept, GOOD).to_dict()) == ("failed", last.to_dict())


@pytest.mark.parametrize(
    ("reason", "code"),
    [("cancelled", "REQUEST_ABORTED"), ("refusal", "MODEL_REFUSED"), ("incomplete", "MODEL_OUTPUT_INCOMPLETE")],
)
def test_a_cancelled_handoff_answers_with_its_reason(reason, code):
    handoff = Intent().prepare("Track it")
    assert error_of(handoff.cancel, "bored").code == "INPUT_INVALID"
    assert (handoff.cancel(reason), handoff.cancel()) == ("cancelled", "already_cancelled")
    assert error_of(handoff.accept, GOOD).code == code


def test_the_deadline_runs_from_prepare_and_spares_what_was_accepted():
    clock = Clock()
    intent = Intent(timeout_ms=500, clock=clock)
    early, late = intent.prepare("Track it"), intent.prepare("Track it")
    result = early.accept(GOOD)
    clock.now += 0.5
    assert (late.state, len(late.history)) == ("prepared", 1), "Reading the state changes nothing."
    assert (error_of(late.accept, GOOD).code, late.state, early.accept(GOOD)) == ("MODEL_TIMEOUT", "expired", result)


@pytest.mark.anyio
async def test_disposal_cancels_open_handoffs_and_refuses_new_ones():
    async with Intent() as intent:
        handoff = intent.prepare("Track it")
    assert (handoff.state, error_of(handoff.accept, GOOD).code) == ("cancelled", "INSTANCE_DISPOSED")
    assert error_of(intent.prepare, "x").code == "INSTANCE_DISPOSED"


def test_an_abandoned_handoff_is_not_kept():
    intent = Intent()
    reference = weakref.ref(intent.prepare("Track it"))
    gc.collect()
    assert reference() is None


def test_an_internal_fault_ends_the_handoff_without_showing_its_text():
    def broken(prefix):
        raise RuntimeError("Track it")

    handoff = Intent(new_id=broken).prepare("Track it")
    error = error_of(handoff.accept, GOOD)
    assert (error.code, error.fault, handoff.state) == ("INTERNAL_PROCESSING_FAILED", "runtime", "failed")
    assert "Track" not in error.message


def test_a_trigger_with_no_row_changes_nothing():
    handoff = Intent().prepare("Track it")
    handoff.accept(GOOD)
    assert ([handoff.fire(trigger) for trigger in ("sweep", "evict", "dispose")], handoff.state) == (
        [None] * 3,
        "accepted",
    )


def test_an_observer_sees_the_committed_step_and_may_take_the_next():
    seen = []

    def observe(step):
        seen.append((step.event, step.subject.state))
        if step.event == "reject":
            step.subject.cancel()

    error_of(Intent(on_transition=observe).prepare("Track it").accept, "{")
    assert seen == [("prepare", "prepared"), ("reject", "prepared"), ("cancel", "cancelled")]


@pytest.mark.observer_fails
def test_a_failing_observer_costs_no_result(caplog):
    assert Intent(on_transition=lambda step: 1 / 0).prepare("Track it").accept(GOOD).status == "complete"
    assert "ZeroDivisionError" in caplog.text
