"""What the tests of `ApiExecutor` share: an executor aimed at a fake provider, and one question to it."""

import asyncio
import shutil
import ssl
import subprocess

import pytest
from helpers import error_of
from provider import FakeProvider

from intent_runtime import Intent
from intent_runtime.adapters import ApiExecutor
from intent_runtime.engine.contract.errors import IntentError

KEY = "sk-secret-0123456789"
WORDS = "查询订单000123"
# A number and a field of any type, so that the task offers every kind of edit.
FIELDS = {"type": "object", "properties": {"count": {"type": "number"}, "list": {"type": "array"}, "x": {}}}
TASK = Intent(schema=FIELDS).prepare(WORDS, fields="all").task
PROTOCOLS = ["responses", "chat-completions"]
FORMATS = ["json_schema", "json_object", "text"]


def executor_for(fake, **settings):
    return ApiExecutor(**{"provider": "openai", "model": "m", "api_key": KEY, "base_url": fake.url} | settings)


def ask(executor):
    return asyncio.run(executor.generate(TASK))


def reply_to(scripted, **settings):
    with FakeProvider([scripted]) as fake:
        return ask(executor_for(fake, **settings))


def request_of(**settings):
    with FakeProvider() as fake:
        ask(executor_for(fake, **settings))
    [request] = fake.requests
    return request


def safe_error_of(action, *arguments, **settings):
    """The error that `action` raises, once it is seen to lead to no secret."""
    error = link = error_of(action, *arguments, **settings)
    while link:
        assert isinstance(link, IntentError), "another library's exception may hold the request"
        assert KEY not in repr(link)
        assert WORDS not in repr(link)
        link = link.__cause__ or link.__context__
    return error


def self_signed(folder):
    """A server's TLS settings, and the file of the certificate that nobody trusts."""
    if not shutil.which("openssl"):
        pytest.skip("needs openssl to make a certificate")
    key, certificate = folder / "key.pem", folder / "certificate.pem"
    make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=fake -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*make.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    return tls, certificate
