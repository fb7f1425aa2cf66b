"""Ways in. They turn messages into engine events and own no rule."""
