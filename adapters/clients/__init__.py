"""Registers the server with MCP clients. Their files are the user's: only what we wrote is ever changed or removed."""
