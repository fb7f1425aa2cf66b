"""Streamable HTTP. A request passes the guard, is read whole, and only then meets a session."""
