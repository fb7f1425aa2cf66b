"""The sentences that the engine writes about goals, in English and Chinese. Those about fields are in `fields/`."""

from collections.abc import Mapping
from dataclasses import dataclass

from ..contract.result import Effect, Operation
from .flat_state import FlatState

_MAX_TEXT = 80
_MAX_LISTED = 5


def _short(text: str) -> str:
    return text if len(text) <= _MAX_TEXT else text[: _MAX_TEXT - 1] + "…"


@dataclass(frozen=True)
class Wording:
    verbs: Mapping[Operation, str]
    effects: Mapping[Effect, str]
    nouns: Mapping[str, str]
    relations: Mapping[str, str]
    named: str
    quoted: str
    separator: str
    unknown_target: tuple[str, str]
    ordering_loop: tuple[str, str]

    def change(self, operation: Operation, effect: Effect, subject: str) -> str:
        subject = self._quote(subject) if effect == "unresolved" else subject
        return self.effects[effect].format(verb=self.verbs[operation], subject=subject)

    def subject(self, state: FlatState, object_id: str) -> str:
        if goal := state.goals.get(object_id):
            return self.named.format(noun=self.nouns["goal"], text=self._quote(goal.goal))
        if constraint := state.constraints.get(object_id):
            return self.named.format(noun=self.nouns[constraint.kind], text=self._quote(constraint.text))
        relation = state.relations[object_id]
        ends = [self._quote(state.goals[end].goal) for end in (relation.from_id, relation.to_id)]
        return self.named.format(noun=self.nouns["relation"], text=self.relations[relation.kind].format(*ends))

    def unknown_targets(self, words: list[str]) -> tuple[str, str]:
        """The message and the question for decisions whose targets are not in the state."""
        return self._about(self.unknown_target, words)

    def loop(self, goals: list[str]) -> tuple[str, str]:
        return self._about(self.ordering_loop, goals)

    def _about(self, sentences: tuple[str, str], texts: list[str]) -> tuple[str, str]:
        listed = self.separator.join([*map(self._quote, texts[:_MAX_LISTED]), *["…"] * (len(texts) > _MAX_LISTED)])
        return sentences[0].format(listed), sentences[1].format(listed)

    def _quote(self, text: str) -> str:
        return self.quoted.format(_short(text))


ENGLISH = Wording(
    verbs={"add": "Add", "modify": "Change", "withdraw": "Withdraw", "confirm": "Confirm", "reject": "Reject"},
    effects={
        "applied": "{verb} {subject}",
        "conditional": "{verb} {subject}, if the condition holds",
        "unresolved": "{verb} something that is not in the state: {subject}",
    },
    nouns={noun: noun for noun in ("goal", "relation", "requirement", "prohibition", "precondition", "preference")},
    relations={
        "before": "{} before {}",
        "depends_on": "{} needs {}",
        "parallel": "{} alongside {}",
        "exclusive": "either {} or {}",
        "conditional": "{1} on a condition of {0}",
    },
    named="the {noun} {text}",
    quoted='"{}"',
    separator=", ",
    unknown_target=("What {} refers to is not in the material that was supplied.", "What do you mean by {}?"),
    ordering_loop=("The order of {} runs in a circle.", "Which of {} should come first?"),
)

CHINESE = Wording(
    verbs={"add": "新增", "modify": "修改", "withdraw": "撤回", "confirm": "确认", "reject": "拒绝"},
    effects={
        "applied": "{verb}{subject}",
        "conditional": "条件成立时{verb}{subject}",
        "unresolved": "{verb}的对象不在当前状态中：{subject}",
    },
    nouns={
        "goal": "目标",
        "relation": "关系",
        "requirement": "要求",
        "prohibition": "禁止事项",
        "precondition": "前提",
        "preference": "偏好",
    },
    relations={
        "before": "{}先于{}",
        "depends_on": "{}依赖{}",
        "parallel": "{}与{}并行",
        "exclusive": "{}与{}二选一",
        "conditional": "{1}视{0}的情况而定",
    },
    named="{noun}{text}",
    quoted="“{}”",
    separator="、",
    unknown_target=("所提供的材料中找不到{}所指的内容。", "{}指的是什么？"),
    ordering_loop=("{}的先后顺序互相矛盾。", "{}中应该先做哪一项？"),
)
