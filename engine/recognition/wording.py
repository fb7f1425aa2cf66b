"""The sentences that the engine writes about goals, in English and Chinese. Those about fields are in `fields/`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from ..contract.plain import clipped
from ..contract.result import Effect, Operation
from ..fields.labels import HAN
from .flat_state import FlatState

_MAX_LISTED = 5
_SCRIPT_SAMPLE = 2000
_KANA_OR_HANGUL = re.compile("[\u3040-\u30ff\uac00-\ud7af]")
_CHINESE_GLUE = re.compile("[的了我你您请請把吗嗎吧不要帮幫是给給个個这這那在别別]")
_ENGLISH_GLUE = re.compile(r"\b(?:the|to|it|is|an?|i|my|me|for|at|in|and|please)\b", re.IGNORECASE)
_CODE = re.compile(r"```.*?(?:```|$)", re.DOTALL)
_WORD = re.compile(rf"(?<![A-Za-z0-9_./@-])(?:(?!{HAN.pattern})[^\W\d_]){{2,}}(?![A-Za-z0-9_/@-]|\.\w)")


def is_chinese(text: str) -> bool | None:
    """Whether a text is written in Chinese. None where it cannot tell, as for a code, a number or a lone "ok"."""
    prose = _CODE.sub(" ", text)[:_SCRIPT_SAMPLE]
    characters, words = len(HAN.findall(prose)), len(_WORD.findall(prose))
    if _KANA_OR_HANGUL.search(prose):
        return False
    if not characters:
        return False if words > 1 else None
    # Each language borrows the other's names and terms, but not the small words that hold a sentence together.
    chinese, english = len(_CHINESE_GLUE.findall(prose)), len(_ENGLISH_GLUE.findall(prose))
    return chinese > english if chinese != english else characters * 2 >= words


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
    unclear_goal: str
    unread_message: tuple[str, str]
    choice: tuple[str, str]
    clarify: str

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

    def ask_more(self, goal: str) -> str:
        return self.unclear_goal.format(self._quote(goal))

    def ask_again(self, message: str | None) -> str:
        quoting, silent = self.unread_message
        return silent if message is None else quoting.format(self._quote(" ".join(message.split())))

    def ask_about(self, message: str, options: list[str]) -> str:
        """A question for an issue that the model raised without one."""
        if message.rstrip().endswith(("?", "？")):
            return message
        question, separator = self.choice
        return question.format(separator.join(map(clipped, options))) if options else self.clarify.format(message)

    def _about(self, sentences: tuple[str, str], texts: list[str]) -> tuple[str, str]:
        listed = self.separator.join([*map(self._quote, texts[:_MAX_LISTED]), *["…"] * (len(texts) > _MAX_LISTED)])
        return sentences[0].format(listed), sentences[1].format(listed)

    def _quote(self, text: str) -> str:
        return self.quoted.format(clipped(text))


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
    unclear_goal="Could you tell me a little more about your request, {}?",
    unread_message=(
        "Sorry, I could not process your message {}. Could you say it again?",
        "Sorry, I could not process one of your earlier messages. Could you say it again?",
    ),
    choice=("Do you mean {}?", " or "),
    clarify="Could you help me clear this up? {}",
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
    unclear_goal="关于{}，您能再说得具体一些吗？",
    unread_message=(
        "抱歉，您的消息{}没能处理，请您再说一遍好吗？",
        "抱歉，您之前有一条消息没能处理，请您再说一遍好吗？",
    ),
    choice=("请问您指的是{}？", "还是"),
    clarify="有一点想请您说明，可以吗？{}",
)
