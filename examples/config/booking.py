"""A configuration in Python, with a pydantic model as the schema."""

from datetime import date
from typing import Literal

from pydantic import BaseModel, Field


class Booking(BaseModel):
    city: str
    check_in: date
    nights: int = Field(default=1, ge=1, le=30)
    room: Literal["single", "double", "suite"] | None = None


config = {
    "mode": "host",
    "instances": {"hotel": {"schema": Booking, "default_output": {"suggestions": True}}},
}
