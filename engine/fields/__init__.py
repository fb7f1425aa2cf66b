"""Deciding each field's status under the schema, and explaining it."""
