"""The state machines, and the objects that live by them: handoffs, parses, sessions and conversations."""
