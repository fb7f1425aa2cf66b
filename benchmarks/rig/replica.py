"""One replica, as an embedder would run it: our HTTP server on a shared store, with the user named by a header.

python -m benchmarks.rig.replica STORE TTL_SECONDS PORT
"""

import sys

from intent_runtime import Intent
from intent_runtime.adapters.stores import open_store
from intent_runtime.transports import Caller, IntentTools, SessionLimits
from intent_runtime.transports.http.serve import serve_http
from intent_runtime.transports.http.settings import HttpSettings
from intent_runtime.transports.operations import log_operations

from . import order

if __name__ == "__main__":
    address, ttl, port = sys.argv[1:]
    tools = IntentTools(
        {"orders": Intent(**order.SETTINGS)},
        identify=lambda context: Caller(context.request.headers["x-user"]),
        limits=SessionLimits(ttl_seconds=float(ttl)),
        store=open_store(address),
        conversation_ttl=float(ttl),
    )
    log_operations(tools.instances)
    serve_http(tools, HttpSettings(port=int(port), stateless=True))
