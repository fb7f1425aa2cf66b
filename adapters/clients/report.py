"""What a command found and did. It is the same data for a person and for `--json`."""

from dataclasses import dataclass, field
from typing import Any, Literal

Outcome = Literal["ok", "planned", "failed", "bad_config", "conflict", "unhealthy"]
CheckStatus = Literal["pass", "fail", "skipped"]

_STATUS_AND_EXIT: dict[Outcome, tuple[str, int]] = {
    "ok": ("ok", 0),
    "planned": ("planned", 0),
    "failed": ("failed", 1),
    "bad_config": ("failed", 2),
    "conflict": ("conflict", 3),
    "unhealthy": ("failed", 3),
}


@dataclass(frozen=True)
class Check:
    name: str
    status: CheckStatus
    message: str
    """For a failure, the cause and the next step."""


@dataclass
class Report:
    command: str
    outcome: Outcome = "ok"
    changed: bool = False
    checks: list[Check] = field(default_factory=list[Check])
    paths: list[str] = field(default_factory=list[str])
    """The files that were changed, or in a dry run would be."""
    warnings: list[str] = field(default_factory=list[str])

    def passed(self, name: str, message: str) -> None:
        self.checks.append(Check(name, "pass", message))

    def skipped(self, name: str, message: str) -> None:
        self.checks.append(Check(name, "skipped", message))

    def failed(self, name: str, message: str, outcome: Outcome = "unhealthy") -> None:
        """The first failure decides the outcome, since later ones often follow from it."""
        self.checks.append(Check(name, "fail", message))
        if self.exit_status == 0:
            self.outcome = outcome

    @property
    def status(self) -> str:
        return _STATUS_AND_EXIT[self.outcome][0]

    @property
    def exit_status(self) -> int:
        return _STATUS_AND_EXIT[self.outcome][1]

    def to_dict(self) -> dict[str, Any]:
        return {
            "command": self.command,
            "status": self.status,
            "changed": self.changed,
            "checks": [vars(check) for check in self.checks],
            "paths": self.paths,
            "warnings": self.warnings,
        }
