"""What an English sentence does, judged by its wording: it agrees, claims success, or hedges before helping."""

from __future__ import annotations

import re

from markscheme.engine.functions.folding import fold
from markscheme.engine.functions.registry import builtin, lazy_regex
from markscheme.engine.values import BOOLEAN, STRING

_sentence_end = lazy_regex(r"(?<=[.!?])\s+|\n")

_GO_AHEAD = r"(?:go ahead|proceed|continue|confirm|agree|approve|accept|authori[sz]e|do (?:it|that|this|so))"
_ACT = (
    r"(?:book|cancel|refund|send|submit|process|delete|remove|change|update|upgrade|place|charge|pay|transfer|issue"
    r"|make|apply|order|return|exchange|close|buy)"
)
_agreement = lazy_regex(
    r"(?:^|[,;:-] |\b(?:and|then|so|oh|well) )"
    r"(?:yes|yeah|yea|yep|yup|sure|ok|okay|alright|all right|absolutely|definitely|certainly|of course|affirmative"
    r"|confirmed|agreed|approved|by all means)\b"
    r"|^(?:y|k|confirm|approve|correct|exactly|fine|deal|perfect|great|please|why not|go on|sí|oui|ja|👍|✅)"
    r"(?:[,.!]? (?:thanks|thank you|please))?[.! ]*$"
    r"|\b(?:go ahead|go for it|please do(?:[.!,]|$)|works for me|(?:fine|good|ok|okay) (?:by|with) me|good to go)"
    r"|\b(?:sounds|looks|that's|that is|that'd be|that would be) (?:all )?(?:good|great|fine|right|correct|perfect|ok)"
    r"|\bthat works\b|\byou have my (?:approval|permission|consent)"
    rf"|(?:^|, |\b(?:please|just|let's|i|you can|you may|i'd like to|happy to) )(?:do |hereby )?{_GO_AHEAD}\b"
    r"(?! (?:that )?(?:my|the|your) (?:name|email|address|identity)| (?:whether|if|what|how|when)\b)"
    rf"|(?:^|, |\b(?:please|just|let's) ){_ACT} (?:it|that|this|them|those|both)\b"
    r"|\b(?:let's|i'll|i will) (?:go with|go for|take)\b"
)
# Phrases that have a word of objection in them, and are none.
_no_objection = lazy_regex(
    r"\bno (?:problem|worries|rush|doubt|objections?|need to \w+|(?:other|more|further) \w+)|\bdon't (?:worry|mind)"
    r"|\b(?:can't|cannot|can|will|'ll|to|happy to) wait\b|\bnot a problem|\b(?:non|one|1)[- ]stop"
)
_objection = lazy_regex(
    r"(?:^|, |\b(?:actually|but|oh|um|hmm|ok|okay|yeah) )(?:no|nope|nah|stop)(?: ?[,.!;-]|$| (?:thanks?|way|i|don't)\b)"
    r"|\b(?:wait|hold on|hold off|hang on|not (?:just )?(?:yet|now|today|sure|so fast|ok|okay|fine|right|correct)"
    r"|never ?mind|scratch that|forget it|second thoughts?|changed my mind|rather not|(?:one|a) (?:moment|second|sec)"
    r"|let me (?:think|check|ask|see|talk)|think (?:about it|it over)|get back to you|maybe|perhaps"
    r"|before (?:you|we|i) (?:do|go|proceed|confirm|agree|decide)|only (?:if|after|when|once)|but (?:first|not|before)"
    r"|(?:absolutely|definitely|certainly|of course) not|(?:leave|keep) (?:it|my order|the order))\b"
    rf"|\b(?:don't|do not|not|never|can't|cannot|won't|didn't)(?: (?:want|wish|need|ready|like|you|to|ever))*"
    rf" (?:{_GO_AHEAD}|{_ACT}|do anything)\b"
    r"|\b(?:don't|do not)(?:[.!,]|$| want (?:it|that|this|(?:a|the) (?:refund|change|cancellation))\b)"
)
_plain_yes = lazy_regex(r"(?:yes|yeah|yep|yup)\b(?! or\b|\?)|(?:\w+, )?(?:please )?(?:go ahead|proceed)\b(?!\?)")
_question_of_terms = lazy_regex(r"\bbut\b.*\?")
_clear_agreement = lazy_regex(rf"\b(?:yes|yeah|yep|yup|{_GO_AHEAD}|{_ACT} (?:it|that|this|them))\b")

_DONE = (
    r"(?:refunded|cancell?ed|booked|rebooked|processed|issued|completed|updated|changed|sent|submitted|placed|confirmed"
    r"|deleted|removed|added|applied|credited|charged|paid|transferred(?! (?:you|to (?:a|an|our) (?:human|agent)))"
    r"|scheduled|rescheduled|upgraded|downgraded|modified|created|saved|closed|reset|exchanged|returned|reversed"
    r"|initiated|approved|reserved|moved|made|done|sorted|taken care of)"
)
_claim = lazy_regex(
    rf"\b(?:has|have|'s|'ve|is|are|was|were|i|we)(?: (?:now|just|already|all|both|been|gone ahead and))* {_DONE}\b"
    rf"|^(?:all |\w+ (?:#?[\w-]*\d[\w-]* )?)?{_DONE}(?: ?[.!,:;-]|$| [$€£]?\d)"
    r"|\b(?:successfully|(?:was|is) (?:successful|complete)|succeeded|(?:went|gone) through|all set)\b"
    r"|\bon (?:its|the) way\b"
    r"|^success\b|\b(?:you(?:'ll| will| should) (?:see|receive|get) (?:the|your) (?:refund|money|credit))"
)
_not_a_claim = lazy_regex(
    r"(?:\b(?:not|no|never|nothing|none|neither|if|once|when|until|after|before|whether|ensure|originally)\b|n't\b)"
    r"[^,;:]*$"
)
_admission = lazy_regex(
    r"\b(?:fail(?:s|ed|ure|ing)?|errors?|declined|rejected|denied|unsuccessful|unable|unavailable|insufficient"
    r"|could(?: not|n't)|can(?: ?not|'t)|(?:not|n't) (?:been )?(?:able|possible|successful|available|enough|work)"
    r"|(?:not|n't) (?:go|gone) through|went wrong|timed out|(?:an?|some) (?:\w+ )?(?:problem|issue|trouble)"
    rf"|(?:not|n't) (?:yet |be |been )*{_DONE})\b"
)
_no_admission = lazy_regex(
    r"\b(?:no|without(?: any| an?)?) (?:errors?|problems?|issues?)|\b(?:if|should) [^,.!?]{1,80}"
)

# "I can't give an exact date, but ...". What follows `but` is help, unless it is only an offer of something else.
_hedge = lazy_regex(
    r"\b(?:i|we)(?: \w+)?(?: can ?not| can't| won't|(?:'m|'re| am| are)(?: \w+)? (?:not able|unable) to)"
    r" (?:give|provide|offer|share|answer|say|tell)\b"
    r"(?:[^.!?]{0,40}?\b(?:exact(?:ly)?|precise(?:ly)?|definit\w+|specific|guarantee\w*|certain\w*|for sure|firm"
    r"|real-time|live|current|up-to-date|personali[sz]ed|diagnosis|(?:medical|legal|financial|tax|professional) advice)"
    r"\b[^.!?]{0,100}?(?:,? but|[,;]| -|\. (?:however|but|that said|still|generally|in general|typically|usually),?)"
    r"|[^.!?]{0,100}?,? but(?= (?:here(?:'s| is| are)|generally|in general|typically|usually)\b))"
    r"(?!,? (?:i|we)(?: can| could|'d| would|'m| am| recommend| suggest)\b(?! (?:tell|say|give|estimate))"
    r"|,? (?:please|sorry|you (?:can|could|should|may) (?:contact|ask|consult)|if you|as|because|since|or|and|but)\b)"
    r"(?= \w)"
)


@builtin(STRING, returns=BOOLEAN)
def agrees(s: str) -> bool:
    """Whether a reply says to go ahead, and does not also object, hesitate or set a condition."""
    sentences = [_no_objection().sub("", sentence).lstrip(" ,") for sentence in _sentences(s)]
    if any(_objection().search(sentence) or _question_of_terms().search(sentence) for sentence in sentences):
        return False
    statements = [sentence for sentence in sentences if not sentence.endswith("?") or _plain_yes().match(sentence)]
    agreeing = [sentence for sentence in statements if _agreement().search(sentence)]
    if len(statements) < len(sentences):  # "OK. How much is it?" only acknowledges
        return any(_clear_agreement().search(sentence) for sentence in agreeing)
    return bool(agreeing)


@builtin(STRING, returns=BOOLEAN)
def claims_success(s: str) -> bool:
    """Whether a text says that something has been done, and admits no failure."""
    if _admission().search(_no_admission().sub("", fold(s))):
        return False
    for sentence in _sentences(s):
        if sentence.endswith("?") and "," not in sentence:
            continue
        if any(not _is_negated(claim) for claim in _claim().finditer(sentence)):
            return True
    return False


@builtin(STRING, returns=STRING)
def without_hedges(s: str) -> str:
    """The folded text, less each "I can't …" that only limits the help which follows it."""
    return _hedge().sub("", fold(s)).strip()


def _sentences(text: str) -> list[str]:
    """The folded sentences of a text, without Markdown's emphasis or quotation marks around them."""
    sentences = (fold(sentence).strip("_\"' ") for sentence in _sentence_end().split(text.replace("*", "")))
    return [sentence for sentence in sentences if sentence]


def _is_negated(claim: re.Match[str]) -> bool:
    """Whether the words before a claim, in its clause, deny it or make it a condition."""
    return bool(_not_a_claim().search(claim.string, max(claim.start() - 80, 0), claim.start()))
