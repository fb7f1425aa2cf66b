"""The cases through the library alone. `previous` is a session's argument, so they run in one."""

import json

import pytest
from scenarios import CASES, play

from intent_runtime import Intent, IntentError
from intent_runtime.engine.lifecycle.sessions import Sessions


def library(intent):
    session = Sessions().open()

    async def call(tool, arguments):
        try:
            if tool == "intent_cancel":
                return {"status": session.cancel(arguments["requestId"])}
            if tool == "intent_accept":
                return session.accept(*arguments.values()).to_dict()
            request = {key: part for key, part in arguments.items() if key not in ("instance", "previous")}
            # Decoding arguments that a client sent as JSON text is a transport's job.
            for key in ("fields", "output"):
                if isinstance(request.get(key), str) and request[key] != "all":
                    request[key] = json.loads(request[key])
            handoff = session.prepare(intent, request, arguments.get("previous"))
        except IntentError as error:
            return {"error": error.to_dict()}
        return {"requestId": handoff.id, "submissionToken": handoff.record.token, **handoff.task.to_dict()}

    return call


@pytest.mark.anyio
@pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])
async def test_case(case):
    await play(case, "main", library(Intent(**case.get("config", {}))))
