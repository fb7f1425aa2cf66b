"""The Skill: a page that tells the client's model when and how to use the host-mode tools."""

from importlib.resources import files
from string import Template

from .records import digest


def skill_content(name: str, tool_prefix: str) -> bytes:
    template = files(__package__ or "").joinpath("SKILL.md").read_text(encoding="utf-8")
    return Template(template).substitute(name=name, prefix=tool_prefix).encode()


def skill_digest(content: bytes) -> str:
    """Git and editors change line ends and add a BOM unasked. That is no edit of the user's."""
    return digest(content.decode("utf-8-sig", errors="replace").replace("\r\n", "\n"))
