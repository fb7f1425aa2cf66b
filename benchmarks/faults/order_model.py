"""The business rule as the peers that take a pydantic model are meant to be told it: in a validator."""

from typing import Literal, Self

from pydantic import BaseModel, model_validator


class Order(BaseModel):
    """What the user wants done with an order."""

    order_id: str | None = None
    action: Literal["look up", "cancel"] | None = None
    is_vip: bool | None = None
    discount: int | None = None
    prohibitions: list[str] = []

    @model_validator(mode="after")
    def _discount_is_allowed(self) -> Self:
        if (self.discount or 0) > (20 if self.is_vip else 10):
            raise ValueError("The discount is at most 20 for a VIP, and 10 for others.")
        return self
