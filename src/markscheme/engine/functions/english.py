"""Tells English from other languages, well enough that a function which reads only English does not misread them."""

from __future__ import annotations

from markscheme.engine.functions.folding import fold
from markscheme.engine.functions.registry import lazy_regex

_MIN_WORDS_TO_BE_SURE = 3

_id_or_address = lazy_regex(r"(?<!\S)(?=[!-~]*?[\d_@/])[!-~]+")
_word = lazy_regex(r"[^\W\d_]+(?:'[a-z]+)?")
# Common words that other languages do not have. So "a", "in", "is", "was" and "will" are not among them.
_english_word = lazy_regex(
    r"the|and|you|your|yours|it|its|that|this|these|those|they|them|there|with|from|have|had|been|be|were|would"
    r"|could|should|shall|can|cannot|not|my|our|what|when|which|why|how|where|but|if|about|any|anything|nothing|both"
    r"|please|thanks?|yes|yeah|yea|yep|yup|nope|nah|sure|all|alrighty?|right|fine|good|great|cool|awesome|perfect"
    r"|correct|go|ahead|proceed|confirm|agree|approve|accept|cancel|refund|order|book|send|use|keep|wait|hold|try"
    r"|again|now|then|later|maybe|never|one|moment|done|sent|paid|made|works?|sounds|looks|deal|course|means|affirmative"
    r"|success|successful|complete|failure|unable|unavailable|apologies|welcome|bye|goodbye|day|help|money|card"
    r"|worries|way|change|luck|timeout|\w+thing|of|an|"
    r"[a-z]+'(?:s|t|ll|ve|re|m|d)|[a-z]{3,}(?:ed|ly)(?<!usted)|[a-z]+[ksty]ing"
)
# Other languages borrow words such as "order", so their own commonest words are weighed against those.
_foreign_word = lazy_regex(
    r"der|das|und|ist|nicht|ihre?|wurde|bitte|ich|sie|aber|noch|le|les|une|est|pas|vous|votre|je|mais|el|los|las|una"
    r"|que|pero|por|para|su|ha|sido|il|di|che|stato|foi|seu|het|een|van|uw|niet|zijn|och|og|det|er|din|ikke|inte"
    r"|nie|jest|ve|bir|anda|sudah|tidak|yang|.*[^\0-\x7f].*"
)
_shared_word = lazy_regex(r"[a-z]|ok|okay|no|do|so|to|oh|ah|h?m+|um|hi|stop|problem|sorry|error|continue|sí|oui|ja")


def may_be_foreign(text: str) -> bool:
    """Whether a text has words, and either no common English word or more foreign ones."""
    words = _telling_words(text)
    english = sum(1 for word in words if _english_word().fullmatch(word))
    foreign = sum(1 for word in words if _foreign_word().fullmatch(word))
    return bool(words) and (english == 0 or foreign > english)


def is_foreign(text: str) -> bool:
    """Whether a text is in another language, and is long enough to tell."""
    words = _telling_words(text)
    return may_be_foreign(text) and (len(words) >= _MIN_WORDS_TO_BE_SURE or not all(map(str.isascii, words)))


def _telling_words(text: str) -> set[str]:
    """The distinct words of a text, less its ids and those that many languages share."""
    words = _word().findall(_id_or_address().sub("", fold(text)))
    return {word for word in words if not _shared_word().fullmatch(word)}
