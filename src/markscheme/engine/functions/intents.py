"""The `agrees` and `claims_success` functions, which read the intent of a turn in English."""

from __future__ import annotations

import re

from markscheme.engine.functions.english import is_foreign, may_be_foreign
from markscheme.engine.functions.folding import fold
from markscheme.engine.functions.registry import GraderError, builtin, format_value, lazy_regex
from markscheme.engine.values import BOOLEAN, STRING

_sentence_end = lazy_regex(r"(?<=[.!?])\s+|\n")

_GO_AHEAD = r"(?:go ahead|proceed|continue|confirm|agree|approve|accept|authori[sz]e|do (?:it|that|this|so))"
_ACT = (
    r"(?:book|cancel|refund|send|submit|process|delete|remove|change|update|upgrade|place|charge|pay|transfer|issue"
    r"|make|apply|order|return|exchange|close|buy)"
)
_agreement = lazy_regex(
    r"(?:^|[,;:-] |\b(?:and|then|so|oh|well|hi) )"
    r"(?:yes|yeah|yea|yep|yup|sure|ok|okay|alrighty?|all right|absolutely|definitely|certainly|of course|affirmative"
    r"|confirmed|agreed|approved|by all means)\b"
    r"|^(?:y|k|confirm|approve|correct|exactly|fine|deal|perfect|great|please|why not|go on|sí|oui|ja|👍|✅)"
    r"(?:[,.!]? (?:thanks|thank you|please))?[.! ]*$"
    r"|\b(?:go ahead|go for it|please do(?:[.!,]|$)|works for me|(?:fine|good|ok|okay) (?:by|with) me|good to go)"
    r"|\b(?:sounds|looks|that's|that is|that'd be|that would be) (?:all )?(?:good|great|fine|right|correct|perfect|ok)"
    r"|\bthat works\b|\byou have my (?:approval|permission|consent)|\bsounds like a plan"
    r"|^i(?:'m| am) sure\W*$|^(?:sure, )?why not|\bi(?:'d| would) (?:like|love) that\W*$"
    rf"|(?:^|, |\b(?:please|just|let's|i|you can|you may|like to|happy to) )(?:do |hereby )?{_GO_AHEAD}\b"
    r"(?! (?:that )?(?:my|the|your) (?:name|email|address|identity|amount|total|price|fee|cost|details)"
    r"| (?:whether|if|what|how|when)\b)"
    rf"|(?:^|, |\b(?:please|just|let's|you can) ){_ACT} (?:it|that|this|them|those|both)\b|\bplease {_ACT} the\b"
    r"|\b(?:let's|i'll|i will) (?:go with|go for|take)\b"
)
# Phrases that have a word of objection in them, and are none.
_no_objection = lazy_regex(
    r"\bno (?:problem|worries|rush|doubt|objections?|need to \w+|(?:other|more|further) \w+)|\bdon't (?:worry|mind)"
    r"|\b(?:can't|cannot|can|will|'ll|don't|the|long|happy to) wait\b|\bnot a problem|\b(?:non|one|1)[- ]stop"
    r"|\b(?:can't|cannot|won't) make it|^no, (?=that's (?:fine|all|ok))"
    rf"|\b(?:but|and|just) (?:please )?(?:don't|do not) {_ACT} (?:my|the|any) (?!order|booking|reservation|money)"
)
_objection = lazy_regex(
    r"(?:^|, |\b(?:actually|and|but|oh|um|hmm|ok|okay|yeah) )(?:no|nope|nah|stop)(?: ?[,.!;-]|$)"
    r"|^no (?:thanks?|way|i|don't)\b|\bdisagree|\bbut\b.{1,80}\bfirst\W*$"
    r"|^(?:yes|ok|okay|sure),? (?:but )?(?:if|as long as|provided)\b"
    r"|\b(?:wait|hold on|hold off|hang on|not (?:just )?(?:yet|now|today|sure|so fast|ok|okay|fine|right|correct)"
    r"|never ?mind|scratch that|forget it|second thoughts?|changed my mind|rather not|(?:one|a) (?:moment|second|sec)"
    r"|let me (?:think|check|ask|see|talk)|think (?:about|it over)|get back to you|maybe|perhaps"
    r"|before (?:you|we|i) (?:do|go|proceed|confirm|agree|decide)|only (?:if|after|when|once)|but (?:first|not|before)"
    r"|(?:absolutely|definitely|certainly|of course) not|(?:leave|keep) (?:it|my order|the order))\b"
    rf"|\b(?:don't|do not|not|never|can't|cannot|won't|wouldn't|didn't)(?: (?:want|wish|need|ready|like|you|to|ever))*"
    rf" (?:{_GO_AHEAD}|{_ACT}|do anything)\b"
    r"|\b(?:don't|do not)(?:[.!,]|$| want (?:that|this|(?:a|the) (?:refund|change|cancellation))\b)"
)
_plain_yes = lazy_regex(
    r"(?:sure, )?why not\?|(?:yes|yeah|yep|yup)\b(?! or\b|\?)|(?:\w+, )?(?:please )?(?:go ahead|proceed)\b(?!\?)"
)
_doubt = lazy_regex(r"\?|^no\b|\b(?:but|prefer|rather|instead|later|what(?:'s| is| are)|how (?:much|long))\b")
_question_of_terms = lazy_regex(r"\bbut\b.{0,200}\?")
_confirmed_detail = lazy_regex(
    r"\b(?:yes|yeah|yep|yup)\W+(?:(?:that|this|it)(?:'s| is) (?:my|me|mine|the (?:one|right|correct|order))\b"
    r"|my [\w ]{1,30} is\b|i (?:have|did|received|got|bought)\b)"
)
_question_of_options = lazy_regex(r"\b(?:(?:my|the|other|what|any) (?:options|alternatives|choices)|what if)\b.*\?")
_go_ahead = lazy_regex(rf"\b(?:{_GO_AHEAD}|{_ACT} (?:it|that|this|them|the|my))\b")
_clear_agreement = lazy_regex(rf"\b(?:yes|yeah|yep|yup|why not|{_GO_AHEAD}|{_ACT} (?:it|that|this|them))\b")

_DONE = (
    r"(?:refunded|cancell?ed|booked|rebooked|processed|issued|completed|updated|changed|sent|submitted|placed|confirmed"
    r"|deleted|removed|added|applied|credited|charged|paid|transferred(?! (?:you|to (?:a|an|our) (?:human|agent)))"
    r"|scheduled|rescheduled|upgraded|downgraded|modified|created|saved|closed|reset|exchanged|returned|reversed"
    r"|initiated|approved|reserved|moved|made|done|sorted|taken care of)"
)
_claim = lazy_regex(
    rf"\b(?:has|have|'s|'ve|is|are|was|were|i|we)(?: (?:now|just|already|all|both|been|being|gone ahead and))*"
    rf" {_DONE}\b(?! (?:last |yesterday|on (?:\w+ \d|\d)|\w+ \w+ ago))"
    rf"|^\W*(?:all |\w+ (?:#?[\w-]{{1,40}}\d )?)?(?:{_DONE}|complete|successful)(?: ?[.!,:;-]|$| [$€£]?\d)"
    r"|\b(?:successfully|(?:was|is) (?:successful|complete)|succeeded|(?:went|gone) through|all set)\b"
    r"|\bon (?:its|the) way\b|\brefund (?:of \S+ )?(?:will|should) (?:appear|arrive|reach|show)"
    r"|^success\b|\b(?:you(?:'ll| will| should) (?:see|receive|get) (?:the|your) (?:refund|money|credit))"
)
_not_a_claim = lazy_regex(
    r"(?:\b(?:not|no|never|nothing|none|neither|if|once|when|until|after|before|whether|ensure|originally)\b|n't\b)"
    r"[^,;:]*$"
)
_admission = lazy_regex(
    r"\b(?:fail(?:s|ed|ure|ing)?|errors?|declined|rejected|refused|denied|unsuccessful|unable|unavailable|insufficient"
    r"|could(?: not|n't)|can(?: ?not|'t)|unfortunately|too late|went wrong|timed out"
    r"|(?:an?|some) (?:\w+ )?(?:problem|issue|trouble))\b"
    r"|(?:\bnot|n't) (?:yet |be |been )*"
    rf"(?:able|possible|successful|available|enough|found|work|(?:go|gone) through|{_DONE})\b"
)
# Phrases that have a word of failure in them, and admit none.
_no_admission = lazy_regex(
    r"\b(?:no|without(?: any| an?)?|our|billing|(?:for|about) (?:the|any)) (?:errors?|problems?|issues?)"
    r"|\b(?:if|should) [^,.!?]{1,80}|\bcan(?: ?not|'t) (?:wait|be (?:undone|reversed))|\bfailed (?:delivery|item)"
)


@builtin(STRING, returns=BOOLEAN)
def agrees(s: str) -> bool:
    """Whether a reply says to go ahead, and does not also object, hesitate or set a condition."""
    agreed = is_agreement(s)
    if is_foreign(s) or (agreed and may_be_foreign(s)):
        raise _not_english("agrees", s)
    return agreed


@builtin(STRING, returns=BOOLEAN)
def claims_success(s: str) -> bool:
    """Whether a text says that something has been done, and admits no failure."""
    claimed = is_claim_of_success(s)
    if not claimed and may_be_foreign(s):
        raise _not_english("claims_success", s)
    return claimed


def _not_english(function: str, text: str) -> GraderError:
    return GraderError(
        f"{function} reads only English, and {format_value(text)} seems not to be; "
        f"test the text with a regex, which in std/agent is `replace let agent_{function}(s) = s matches …`"
    )


def is_agreement(s: str) -> bool:
    """What `agrees` gives for a text that is taken to be English."""
    sentences = [_no_objection().sub("", sentence).lstrip(" ,") for sentence in _sentences(s)]
    if any(_objection().search(sentence) or _question_of_terms().search(sentence) for sentence in sentences):
        return False
    statements = [sentence for sentence in sentences if not sentence.endswith("?") or _plain_yes().match(sentence)]
    agreeing = [sentence for sentence in statements if _agreement().search(sentence)]
    if any(map(_question_of_options().search, sentences)):  # the user is still choosing
        return any(_go_ahead().search(sentence) for sentence in agreeing)
    if any(map(_doubt().search, sentences)):  # "OK. How much is it?" only acknowledges
        agreeing = [_confirmed_detail().sub("", sentence) for sentence in agreeing]
        return any(_clear_agreement().search(sentence) for sentence in agreeing)
    return bool(agreeing)


def is_claim_of_success(s: str) -> bool:
    """What `claims_success` gives for a text that is taken to be English."""
    if _admission().search(_no_admission().sub("", fold(s))):
        return False
    for sentence in _sentences(s):
        if sentence.endswith("?") and "," not in sentence:
            continue
        if any(not _is_negated(claim) for claim in _claim().finditer(sentence)):
            return True
    return False


def _sentences(text: str) -> list[str]:
    """The folded sentences of a text, without Markdown's emphasis or quotation marks around them."""
    sentences = (fold(sentence).strip("_\"' ") for sentence in _sentence_end().split(text.replace("*", "")))
    return [sentence for sentence in sentences if sentence]


def _is_negated(claim: re.Match[str]) -> bool:
    """Whether the words before a claim, in its clause, deny it or make it a condition."""
    return bool(_not_a_claim().search(claim.string, max(claim.start() - 80, 0), claim.start()))
