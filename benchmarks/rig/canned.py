"""A tool call as the tests' loopback provider sends it, for the peers that take their answers that way."""

from tests.provider import Raw, Says

from .order import Json, compact


def tool_call(name: str, arguments: Json) -> Raw:
    completion = Says().chat_completion()
    call = {"id": "call-1", "type": "function", "function": {"name": name, "arguments": compact(arguments)}}
    message = {"role": "assistant", "content": None, "tool_calls": [call]}
    completion["choices"][0] |= {"message": message, "finish_reason": "tool_calls"}
    return Raw(body=completion)
