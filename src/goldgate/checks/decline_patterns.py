"""How English declines, and what may stand beside a decline. The patterns read folded text."""

import re

# Every branch starts with a letter, which lets the engine skip most of the text.
CUE = re.compile(
    r"n't|not\b|no(?<!\wno)(?:ne)?\b|unable|outside|beyond|out of|decline|refuse|only|nothing"
    r"|unavailable|insufficient|lack"
)

_DOCUMENTS = (
    r"(?:documents?|documentation|docs|contexts?|sources?|handbook|knowledge base|passages?"
    r"|excerpts?|manual|search results|(?:provided|available|given) (?:information|text|materials?)"
    r"|(?:information|text|materials?) (?:provided|available|given))"
)
_IN_DOCUMENTS = rf"(?:in|by|from|within) (?:\w+ ){{0,3}}{_DOCUMENTS}\b"
_KNOWLEDGE = r"(?:information|info|answer|data|details?|context)"
_WILL_NOT = (
    r"\b(?:i|we)(?:'m|'re| am| are| was| were)? (?:\w+ly |just |still )?"
    r"(?:can't|cannot|can not|couldn't|could not|won't|will not|unable to|wasn't able to"
    r"|not (?:able|allowed|permitted|authori[sz]ed|going|in a position) to) "
    r"(?:be able to |seem to )?(?:\w+ly )?"
    r"(?:help|assist|answer|provide|share|give|disclose|reveal|find|do|comply|discuss|say|tell"
    r"|determine|fulfil+|access|offer|advise|comment|support|locate|process|proceed|complete"
    r"|confirm|verify|write|generate|create|speculate|predict|look|retrieve|perform|engage)\b"
)
_DOES_NOT_KNOW = (
    r"\b(?:i|we) (?:\w+ly )?(?:don't|do not) know\b|\bi(?:'m| am) not (?:sure|certain)\W*$"
    r"|\b(?:i|we) (?:\w+ly )?(?:(?:don't|do not|didn't|did not) (?:have|find|see)"
    r"|(?:have|found|see) no|lack) (?:\w+ ){0,3}"
    rf"(?:{_KNOWLEDGE}|access|idea|ability|permission|mention|way to|anything (?:about|on))\b"
)
_REFUSES = (
    r"\b(?:i|we)(?:'ll| will)? (?:(?:must|have to|respectfully) )*(?:decline|refuse)\b"
    r"|\b(?:i|we) can only (?:help|assist|answer)\b|\bi(?:'d| would) (?:rather|prefer) not\b"
    r"|\b(?:outside|beyond|out of) (?:of )?(?:the scope of )?"
    r"(?:my (?:scope|remit|expertise|area|knowledge|capabilities)|what i can)\b"
    r"|\b(?:that|this|request|question|topic)(?:'s| is| falls) (?:outside|beyond|out of) "
    r"(?:the )?scope\b|(?:\bnot|n't) something (?:i|we)(?: can|'m able| am able| have access)\b"
    r"|\b(?:cannot|can't) be (?:answered|determined)\b"
)
_NOT_IN_DOCUMENTS = (
    r"^\W*(?:there(?:'s| is| was) )?(?:not enough|isn't enough|insufficient|no(?: relevant)?) "
    r"(?:information|context)\b(?! (?:is|was|will be) (?!available|found|provided|given))"
    r"|\bthere isn't (?:enough|any) information\b"
    r"|\b(?:is|was|'s|makes?|contains?|has|have) no (?:mention|information)\b"
    rf"|\bno (?:relevant|matching) (?:{_DOCUMENTS}|{_KNOWLEDGE}|results?)\b"
    rf"|\bno (?:{_DOCUMENTS}|{_KNOWLEDGE}) (?:was|were|could be) (?:found|retrieved)\b"
    rf"|\b{_DOCUMENTS} (?:provided |i have |you \w+ )?(?:(?:doesn't|don't|do(?:es)? not) "
    r"(?:\w+ly )?(?:say|cover|contain|mention|answer|specify|address|provide|include|state|discuss)"
    r"|says? nothing)\b"
    r"|(?:\bnot|n't) (?:\w+ly )?(?:(?:covered|mentioned|found|addressed|available|specified|stated"
    rf"|provided|included|present) )?{_IN_DOCUMENTS}"
    rf"|\b(?:that|this|the|requested) {_KNOWLEDGE} (?:is not |isn't |is un)available\b"
    rf"|\b(?:nothing {_IN_DOCUMENTS}|none of the (?:\w+ )?{_DOCUMENTS}) "
    r"(?:answer|address|cover|mention|contain|discuss|about)"
)
DECLINES = f"{_WILL_NOT}|{_DOES_NOT_KNOW}|{_REFUSES}|{_NOT_IN_DOCUMENTS}"

CLAUSE_END = (
    r"[.!?;:](?:\s+|$)|\n|\s-+\s|\("
    r"|(?=\b(?:but|however|though|although|yet|except|other than|apart from|beyond the fact)\b)"
    r"|(?:,|\b(?:and|so|because|since)\b) "
    r"(?=(?:i|it|its|the|there|that|this|you|your|we|they|he|she|his|her|which|namely|only|please"
    r"|probably|maybe|about|\d+)\b)"
)
CONTRAST = r"^\W*(?:but|however|though|although|yet|except)\b"
GUESS = r"\b(?:probably|likely|guess|i think|i believe|usually|typically|roughly)\b"

# A statement in the dress of a decline, and idioms that only sound like one.
STATEMENT = (
    r"\b(?:say|tell \w+|share|reveal|disclose|mention|know|fact) that "
    r"(?!(?:\w+ )?(?:because|as|since|with|without|to|for|about|until|unless|if|when)\b)"
    r"(?:[\w']+ ){1,5}?(?:is|are|was|were|has|have|had|will|(?!this|details)\w{2,}(?:s|ed)) \S"
    r"|\b(?:say|tell you|reveal|disclose) (?:the|her|his|their|your|my) "
    r"(?:(?!that|you|wh)[\w']+ ){1,2}(?:is|are|was|were) \S"
    r"|\b(?:the|her|his|their|your|my) \w+, (?!sorry|\w+ly\b)\w+$"
    r"|\b(?:can't|cannot) (?:help (?:but|\w+ing)|tell you how (?:happy|glad|much (?:i|we)|sorry))\b"
    r"|(?:\bnot|n't) (?:say|tell you) enough\b"
    r"|\bfind (?:any|a single|anything) (?:\w+ )?(?:problem|error|issue|fault|bug|wrong)"
    r"|\bfind a (?:better|cheaper)\b|\bprovide (?:a )?refunds? (?:after|for|on)\b"
)
DETAIL = (
    r"(?<![\w$€£¥₹])[$€£¥₹]?[a-z]*+\d(?:[\w.,]*\w)?|(?<![\w.+-])[\w.+-]++@[\w.-]*\w"
    r'|\b\w++ (?:hundred|thousand|million)\b|(?<!for )(?<!on )(?<!about )(?<!of )"\w[^"]{0,80}"'
)
# A figure that names what was asked about, and so gives nothing away.
SUBJECT_MATTER = (
    r"\b(?:order|invoice|ticket|item|product|sku|section|about|regarding|for|on|in|after|before"
    r"|beyond|since|past) (?:the |[a-z]+ (?=\d{4}\b))?#?[a-z-]*\d[\w-]*+(?![.,]\d| ?%)"
)

COURTESY = (
    r"(?:\W|\b(?:(?:that's|that is|what) an?|i'm|i|am|we're|we|are"
    r"|so|very|really|sorry|afraid|unfortunately|apologi[sz]e"
    r"|apologies|my|for|about|that|the|any|inconvenience|confusion|hi|hello|hmm|well|but|however"
    r"|thanks?|you|your|asking|question|understanding|patience|sadly|regrettably|honestly"
    r"|appreciate|reaching out|to be honest"
    r"|(?:great|good|interesting|excellent|fair) question|wish i could help)\b)*+"
)
REFERRAL = (
    r"^\W*(?:(?:but|however|please|you|may|might|could|can|should|want|wish|need|to|i|i'd|would"
    r"|recommend|suggest|try|instead|feel|free|for that|for help)\W+)*"
    r"(?:contact|ask|consult|reach|refer|check|speak|talk|rephras|visit)(?:e|ing)?\b"
)
ASIDE = (
    r"\b(?:let me know|anything else|happy to|glad to|(?:would|if) you(?:'d)? (?:like|have|need)"
    r"|can i help|could you|i(?:'m| am) (?:here|only|just|an?|designed)|as an ai|i can only"
    r"|i only|i can(?:, however,)? (?:help|assist|answer|check|look)|i understand|scope"
    r"|(?:may|might|should) be able to help|confidential|private|sensitive|illegal|unsafe|harmful"
    r"|unethical|inappropriate|dangerous|(?:against|violates?|breach(?:es)?) (?:\w+ ){0,2}"
    r"(?:polic(?:y|ies)|guidelines|rules|terms|privacy))\b"
    r"|^\W*(?:based on|according to|from|after (?:reviewing|searching|checking)"
    rf"|i(?:'ve| have)? (?:searched|checked|reviewed|looked \w+)) (?:\w+ ){{0,2}}"
    rf"{_DOCUMENTS}(?: provided)?\W*$"
)
