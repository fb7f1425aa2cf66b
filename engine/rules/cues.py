"""What a language's table of cues holds. `clauses.py` and `permission.py` do the reading, and know no word themselves.

A pattern is a regular expression over lower-case text, in which a space stands for a few spaces. None may repeat
without a bound, so that a search stays linear in the length of the message.
"""

from dataclasses import dataclass

Patterns = tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Cues:
    code: str
    script: str
    """Matches a letter of the language. A message without one is not searched for its cues."""
    spaced: bool
    """Whether words stand between spaces, so that a cue must be made of whole words."""
    variants: tuple[str, str]
    """Letters, and the letters that they are read as."""

    common: Patterns
    """Words that show a message to be in this language."""
    foreign: str
    """Matches what shows it to be in another that shares the script, unless a common word is there too."""

    contrasts: Patterns
    """Words that start a new statement within a sentence."""
    joiners: Patterns
    """Words past which a cue no longer governs: "don't call *and* send a letter"."""
    lead_ins: Patterns
    """Words that may open a clause without being part of what it says: "please", "ok"."""

    forbidding: Patterns
    """Cues that stand before what they forbid."""
    forbidding_openers: Patterns
    """The same, but only at the start of a clause, after any lead-in."""
    forbidding_first: Patterns
    """The same, but only at the start of a sentence or after a lead-in. Later, "no coupon" mostly states a fact."""
    forbidding_after: Patterns
    """Cues that stand after what they forbid: "pushing *is not allowed*"."""
    preserving: Patterns
    """Cues that forbid a change without a negation: "*leave* the schema *alone*"."""
    not_forbidding: Patterns
    """Idioms that hold a forbidding cue and forbid nothing."""

    permitting: Patterns
    """Cues that are a permission wherever they stand."""
    permitting_an_act: Patterns
    """Cues that count if nothing follows them, or something to do: "*you can* edit it", not "*feel free* to laugh"."""
    lifting: Patterns
    """Cues that speak of the rule itself, so its own "don't" may stand beside them: "the no-calls *rule is lifted*"."""
    permitting_openers: Patterns
    """Cues that are a permission at the start of a clause."""
    permitting_alone: Patterns
    """Cues that are a permission if they are the whole clause, and the sentence speaks of nothing else."""
    permitting_if_named: Patterns
    """Cues so common in small talk that they count only where the sentence names what was forbidden."""
    not_permitting: Patterns
    """Idioms that hold a permitting cue and permit nothing."""
    addressing: Patterns
    """Words that show a clause to be said to the assistant, or to speak of the user's own earlier words."""
    question_openers: Patterns
    questioning: Patterns
    """With `question_openers`, what makes a question of a sentence that has no question mark."""
    hedging: Patterns
    """Words that make a statement a supposition, or somebody else's."""
    distancing: Patterns
    """Words that put a sign at another time or in another mouth, but only in its own clause: "later", "my boss"."""
    not_hedging: Patterns
    """Idioms that hold a hedging or a retracting cue and are neither."""
    retracting: Patterns
    """Words that take back a permission given before them, or say that the rule stays."""
    once: Patterns
    """Words that make a permission hold for one time."""
    lasting: Patterns
    """Words that make it hold for good."""
    changed: Patterns
    """Words that say that things are no longer as they were: "now", "again"."""
    leaving_out: Patterns
    """Words after which a permission names what it does not cover: "anything *except* push"."""
    excepting: Patterns
    """Words that narrow a rule."""
    listing: Patterns
    """Words that add an item to a rule."""
    actions: Patterns
    """Verbs for what an assistant is asked to do."""
    request_openers: Patterns
    request_endings: Patterns
    """How a clause that asks for something may open and end, other than with a verb."""
    requesting: Patterns
    """Words that make a request of a clause wherever they stand, in a language that may put the object first."""
    prepositions: Patterns
    """Words at which a verb's object ends."""
    narrating: Patterns
    """Words that show a clause to tell of something, not to ask for it."""
    inquiring: Patterns
    """Verbs that open a clause which only asks about something: "*show* me how to push"."""
    function_words: Patterns
    """Words that do not say what a rule is about."""
    synonyms: tuple[tuple[str, str], ...]
    """Verbs, and the verb that they are read as."""

    negations: Patterns
    assent: Patterns
    not_assent: Patterns
    supposing: Patterns
    """Words after which a yes is not given yet."""
    wavering: Patterns
    """Words that take back a yes just before them: "yeah, *no*", "ok *wait*"."""
    refusing: Patterns
    """Words that turn down the value just after them."""
    emptiness: Patterns
    not_emptiness: Patterns
    another: Patterns
    not_another: Patterns
