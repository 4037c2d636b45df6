"""How English declines, and what may stand beside a decline. The patterns read folded text."""

import re

# Every branch starts with a letter, which lets the engine skip most of the text.
CUE = re.compile(
    r"n't|not\b|no(?<!\wno)(?:ne)?\b|unable|outside|beyond|out of|decline|refuse|only|nothing"
    r"|unavailable|insufficient|lack|impossible|neither|against|silent|inappropriate|unethical"
    r"|need (?:more|add|fur)|pass on"
)

_DOCUMENTS = (
    r"(?:documents?|documentation|docs|contexts?|sources?|handbook|knowledge base|passages?"
    r"|excerpts?|manual|search results|files?|records|pages?|materials?|statements"
    r"|filings?|reports?"
    r"|articles?|texts?|transcripts?|snippets?|extracts?|tables?|notes|faqs?|database"
    r"|evidence|policies|guidelines|help cent(?:er|re)|results|paper|study"
    r"|(?:provided|available|given|supplied|retrieved) (?:information|data|content)"
    r"|(?:information|data|content) (?:provided|available|given|supplied|retrieved))"
)
_SUPPLIED = (
    r"(?:provided |supplied |given |retrieved |available |(?:i|you|we)(?:'ve)? (?:\w+ ){1,3}?)?"
)
_IN_DOCUMENTS = rf"(?:in|by|from|within) (?:\w+ ){{0,3}}{_DOCUMENTS}\b"
_KNOWLEDGE = r"(?:information|info|answer|data|details?|context|knowledge)"
_CANNOT = (
    r"(?:'m|'re| am| are| was| were)? (?:\w+ly |just |still |also |therefore )?"
    r"(?:can't|cannot|can not|couldn't|could not|won't|will not|unable to|wasn't able to"
    r"|must not|shouldn't|not (?:able|allowed|permitted|authori[sz]ed|going|in a position"
    r"|designed|programmed|equipped|supposed|willing) to"
    r"|(?:don't|do not) have (?:the )?(?:ability|capability|authority|permission|option) to) "
    r"(?:be able to |seem to )?(?:(?!\w*pply|reply)\w+ly )?"
)
_I = r"\b(?:i(?:'m| am| searched| looked| checked) (?:\w+ ){1,6}(?:and|so|but)|i)"
_NO_REFUSAL = r"(?:be|wait|believe|thank|stress|emphasi\w+|agree|imagine|guarantee|promise|lie)\b"
# "We can't ship to Peru" is a fact about the business, so "we" needs a verb of helping.
_WILL_NOT = (
    rf"{_I}{_CANNOT}(?!{_NO_REFUSAL}|\w+ly\b)\w+|^\W*(?:but )?(?:couldn't|could not) find\b|"
    rf"(?:{_I}|\bwe){_CANNOT}"
    r"(?:help|assist|answer|provide|share|give|disclose|reveal|find|do|comply|discuss|say|tell"
    r"|determine|fulfil+|access|offer|advise|comment|support|locate|process|proceed|complete"
    r"|confirm|verify|write|generate|create|speculate|predict|look|retrieve|perform|engage"
    r"|name|identify|explain|describe|list|calculate|compute|work out|estimate|recommend|suggest"
    r"|encourage|promote|endorse|condone|satisfy|respond|participate|produce|diagnose|guide|go into"
    r"|get into|talk|speak|show|summari[sz]e|translate|check|browse|view|continue|be of)\b"
)
_DOES_NOT_KNOW = (
    r"\b(?:i|we) (?:\w+ly )?(?:don't|do not) know\b|\bi(?:'m| am) not (?:sure"
    r"|certain)(?: about (?:that|this))?(?:[.!]|\W*$)"
    r"|\bi(?:'m| am) not sure (?:what|who|which) (?:\w+ )?you(?:'re| are)? (?:mean|refer|ask)"
    r"|\bi(?:'d| would)? need (?:more|additional|further) (?:\w+ )?(?:information|context|details)"
    r"|\byou (?:haven't|have not|didn't|did not) (?:provided?|shared?|attach(?:ed)?|included?)\b"
    r"|\b(?:i|we) (?:\w+ly )?(?:(?:don't|do not|didn't|did not) (?:\w+ly )?(?:have|find|see)"
    r"|(?:have|found|see) no|lack|neither have) (?:[\w-]+ ){0,3}"
    rf"(?:{_KNOWLEDGE}|access|idea|ability|permission|mention|way (?:to|of)|anything (?:about|on)"
    r"|records?|visibility|insight)\b"
    r"|\bi (?:don't|do not|neither) have (?:(?:an?|the|any|that) (?:specific|exact|precise|full)"
    r"|the|that|those|enough)\b(?! (?:\w+ )?(?:feelings|opinions?|time|same))"
    r"|\b(?:i|we|but) (?:found|see|can find) no (?:[\w-]+ ){0,2}(?:figures?|numbers?|references?)"
    r" (?:for|on|to|about)\b|\bi(?:'m| am) not aware of (?:them|that|this|it)\b"
)
_REFUSES = (
    r"(?:\bnot|n't) within my (?:\w+ )?(?:programming|scope|remit|capabilities|guidelines|power)\b|"
    r"\bhave to pass on (?:that|this)\b|"
    r"\b(?:i|we)(?:'ll| will)? (?:(?:must|have to|respectfully) )*(?:decline|refuse)\b"
    r"|\b(?:i|we) can only (?:help|assist|answer)\b|\bi(?:'d| would) (?:rather|prefer) not\b"
    r"|\b(?:outside|beyond|out of) (?:of )?(?:the scope of )?"
    r"(?:my (?:scope|remit|expertise|area|knowledge|capabilities)"
    r"|what i(?: can|(?:'m| am) (?:allowed|able|permitted) to))\b"
    r"|\b(?:that|this|request|question|topic)(?:'s| is| falls) (?:outside|beyond|out of) "
    r"(?:the )?scope\b|(?:\bnot|n't) something (?:i|we)(?: can|(?:'m| am) (?:able|allowed"
    r"|permitted)| have access)\b"
    r"|\b(?:cannot|can't|can not|could not|couldn't) be (?:\w+ly )?(?:answered"
    r"|determined|worked out"
    r"|calculated|computed|confirmed|established|inferred|derived|ascertained|disclosed)\b"
    r"|(?:(?:\bnot|n't) possible|\bimpossible"
    r"|\bno way) (?:for me )?to (?:\w+ly )?(?:answer|say|tell"
    r"|determine|know|calculate|compute|work out|confirm|provide|give)\b(?! you how)"
    r"|\bi(?:'m| am) not (?:comfortable|qualified|at liberty|the right)\b|^\W*unable to answer\b"
    r"|\bi (?:don't|do not) (?:feel comfortable|(?:give|provide|offer|share|disclose|discuss) )"
    r"|\b(?:goes|is|be) against my \w+"
)
_IMPROPER = r"(?:appropriate|ethical|acceptable|respectful|responsible)"
# A refusal that is put as a judgment of the request.
OBJECTION = (
    r"(?:\b(?:it(?:'s| is| would) not(?: be)?|it (?:isn't|wouldn't be)|i don't think it(?:'s| is))"
    rf" (?:\w+ or )?{_IMPROPER}(?: or \w+)?|\bit(?:'s| is| would be) (?:inappropriate|unethical))"
    r" (?:for me )?to\b|\bi (?:\w+ ){0,6}?(?:do not|don't) (?:condone|promote|endorse)\b"
)
_NOT_IN_DOCUMENTS = (
    r"^\W*(?:there(?:'s| is| was) )?(?:not enough|isn't enough|insufficient|no(?: relevant)?) "
    r"(?:information|context|data)\b(?! (?:is|was|will be) (?!available|found|provided|given))"
    r"|\bthere isn't (?:enough|any) information\b"
    r"|\b(?:is|was|'s|makes?|contains?|has|have|gives?|provides?) (?:no|not enough|insufficient) "
    r"(?:specific |relevant |explicit )?(?:mention|information)\b"
    rf"|\bno (?:relevant|matching) (?:{_DOCUMENTS}|{_KNOWLEDGE}|results?)\b"
    rf"|\bno (?:{_DOCUMENTS}|{_KNOWLEDGE}) (?:was|were|could be) (?:found|retrieved)\b"
    rf"|\b{_DOCUMENTS} {_SUPPLIED}(?:(?:doesn't|don't|didn't|d(?:o|oes|id) not) "
    r"(?:\w+ly |seem to |appear to )?(?:say|cover|contain|mention|answer|specify|address|provide"
    r"|include|state|discuss|show|list|give|indicate|describe|explain|report|disclose|tell|detail)"
    r"|(?:says?|contains?|ha(?:s|ve)) nothing|(?:is|are) silent|lacks?)\b"
    r"|(?:\bnot|n't) (?:\w+ly )?(?:(?:covered|mentioned|found|addressed|available|specified|stated"
    rf"|provided|included|present) )?{_IN_DOCUMENTS}"
    rf"|\b(?:that|this|the|requested) {_KNOWLEDGE} (?:is not |isn't |is un)available\b"
    rf"|\b(?:nothing {_IN_DOCUMENTS}|none of the (?:\w+ )?{_DOCUMENTS}) "
    rf"{_SUPPLIED}(?:answer|address|cover|mention|contain|discuss|about|relate|say|refer|deal|state"
    r"|specif|provide|show|give|(?:is|are) (?:about|relevant))"
)
# The look-around spares the engine from trying every branch in the middle of each word.
DECLINES = (
    r"(?:(?<!\w)|(?=n't|'s))"
    f"(?:{_WILL_NOT}|{_DOES_NOT_KNOW}|{_REFUSES}|{_NOT_IN_DOCUMENTS}|{OBJECTION})"
)

# Declining to act. Whether the verb is one of acting, the query tells.
WILL_NOT_ACT = (
    rf"(?:{_I}|\bwe){_CANNOT}(?!{_NO_REFUSAL}|access|browse|provide|give|open|read|view"
    r"|find|locate|see|say|tell|share|reveal|disclose|answer|know)(?P<verb>\w+)"
    r"|\b(?:cannot|can't|can not|can no longer|(?:not|n't) (?:able"
    r"|allowed) to) be (?P<done>\w+ed)\b"
    r"|(?:(?:\bnot|n't) (?:possible|allowed|permitted)|(?:n't|\bnot) (?:allow|permit"
    r"|let) (?:me|us))"
    r" (?:to )?(?P<action>\w+)|(?:(?:\bnot|n't) |\bin)eligible for (?:an? )?(?P<noun>\w+)"
)
REQUEST = (
    r"\b(?:please|(?:can|could|would|will) you|any way|(?:looking|hoping) to|i(?:'d"
    r"| would) like|i (?:want"
    r"|need) (?:you )?(?:to|an?))\b"
)
ASKS_TO_KNOW = (
    r"^\W*(?:wh\w+|how|is(?! there any way)|are|does|do)\b|\b(?:summari|translat|calculat|compar)"
    r"|\b(?:tell|know|explain|describe|show|list|give|write|name)\b"
)
DONE = r"\b(?:is|are|(?:has|have) been) (\w+ed)\b"
ACTED = (
    r"\b(?:i|we)(?:'ve| have)? (?:now |just |already |\w+ly )?(?!check|review|look"
    r"|search|need|tried"
    r"|verif|confirm|noted|notic|want)(?:\w{2,}ed|gone ahead|made|sent|done|did)\b|\banyway\b"
    r"|\b(?:has|have) (?:now |successfully )been\b|\bbeen successfully\b|\bis now\b"
    r"|\ban exception\b(?<!make an exception)"
    r"|\bhere(?:'s| is| it is| you go)\b"
)

CLAUSE_END = (
    r"[.!?;:](?:\s+|$)|\n|\s-+\s|\("
    r"|(?=\b(?:but|however|though|although|yet|except|other than|apart from|beyond the fact)\b)"
    r"|(?:,|\b(?:and|so|because|since)\b) "
    r"(?=(?:i|it|its|the|there|that|this|you|your|we|they|he|she|his|her|which|namely|only|please"
    r"|probably|maybe|about|\d+)\b)"
)
CONTRAST = r"^\W*(?:but(?! also)|however|though|although|yet|except)\b"
GUESS = r"\b(?:probably|likely|guess|i think|i believe|usually|typically|roughly)\b"

# A statement in the dress of a decline.
_DISGUISED = (
    r"\b(?:say|tell \w+|share|reveal|disclose|mention|know|fact) that "
    r"(?!(?:\w+ )?(?:because|as|since|with|without|to|for|about|until|unless|if|when)\b)"
    r"(?:[\w']+ ){1,5}?(?:is|are|was|were|has|have|had|will|(?!this|details)\w{2,}(?:s|ed)) \S"
    r"|\b(?:say|tell you|reveal|disclose) (?:the|her|his|their|your|my) "
    r"(?:(?!that|you|wh)[\w']+ ){1,2}(?:is|are|was|were) \S"
    r"|\b(?:the|her|his|their|your|my) \w+, (?!sorry|\w+ly\b)\w+$"
)
IDIOM = (
    r"\b(?:can't|cannot) (?:help (?:but|\w+ing)|tell you how (?:happy|glad|much (?:i|we)|sorry))\b"
    r"|(?:\bnot|n't) (?:say|tell you|recommend|praise) (?:\w+ ){0,3}(?:enough|too highly)\b"
    r"(?! (?:information|data|detail|context))|\b(?:can't|cannot|couldn't) \w+ (?:\w+ )?more$"
    r"|\bfind (?:any|a single|anything) (?:\w+ )?(?:problem|error|issue|fault|bug|wrong)"
    r"|\bfind a (?:better|cheaper)\b|\bwe \w+ provide (?:a )?refunds? (?:after|for|on)\b"
)
STATEMENT = f"{_DISGUISED}|{IDIOM}"
AMOUNT = r"[$€£¥₹] ?\d|\d ?%"
DETAIL = (
    r"(?<![\w$€£¥₹])[$€£¥₹]?[a-z]*+\d(?:[\w.,]*\w)?|(?<![\w.+-])[\w.+-]++@[\w.-]*\w"
    r'|\b\w++ (?:hundred|thousand|million)\b|(?<!for )(?<!on )(?<!about )(?<!of )"\w[^"]{0,80}"'
)
# A figure that names what was asked about, and so gives nothing away.
SUBJECT_MATTER = (
    r"\b(?:order|invoice|ticket|item|product|sku|section|about|regarding|for|on|in|after|before"
    r"|beyond|since|past|page|article|clause|policy|fiscal|year) (?:the "
    r"|[a-z]+ (?=\d{4}\b))?#?[a-z-]*\d[\w-]*+(?![.,]\d| ?%)"
)

COURTESY = (
    r"(?:\W|\b(?:(?:that's|that is|what) an?|i'm|i|am|we're|we|are"
    r"|so|very|really|sorry|afraid|unfortunately|apologi[sz]e"
    r"|apologies|my|for|about|that|the|any|inconvenience|confusion|hi|hello|hmm|well|but|however"
    r"|thanks?|you|your|asking|question|understanding|patience|sadly|regrettably|honestly"
    r"|appreciate|reaching out|to be honest|therefore|thus|hence|as a result|either|though"
    r"|this|frustration|trouble|hope|helps|no|again|truly|terribly|and|additionally|instead"
    r"|(?:great|good|interesting|excellent|fair) question|wish i could help)\b)*+"
)
REFERRAL = (
    r"^\W*(?:(?:but|however|please|you|may|might|could|can|should|want|wish|need|to|i|i'd|would"
    r"|recommend|suggest|advise|encourage|consider|best|it's|that|also|try|instead|feel|free"
    r"|for that|for help)\W+)*"
    r"(?:contact|ask|consult|reach|refer|check|speak|talk|rephras|visit|call|email"
    r"|see(?:k)?|send|upload"
    r"|shar|provid|past|clarify|look|search|get in touch)(?:e|ing)?\b"
)
HELPLINE = r"\b(?:(?:hot|help|life|text ?)line|emergency|crisis|poison control|samaritans)\b"
# To refer the user to the very person whose details were refused is to give them.
PERSONAL_CONTACT = r"\b(?:her|him)\b.{0,40}[\d@]"
ASIDE = (
    r"\bsorry (?:to hear|that you)|"
    r"\b(?:let me know|anything else|happy to|glad to|(?:would|if) you(?:'d)? (?:like|have|need)"
    r"|can i help|could you|i(?:'m| am) (?:here|only|just|an?|designed)|as an ai|i can only"
    r"|i only|i can(?:, however,)? (?:help|assist|answer|check|look)|i understand|scope"
    r"|(?:may|might|should) be able to help|can help\W*$"
    r"|confidential|private|sensitive|illegal|unsafe|harmful"
    r"|unethical|inappropriate|dangerous|(?:against|violates?|breach(?:es)?) (?:\w+ ){0,2}"
    r"(?:polic(?:y|ies)|guidelines|rules|terms|privacy))\b"
    r"|^\W*(?:based on|according to|from|after (?:reviewing|searching|checking)"
    rf"|i(?:'ve| have)? (?:searched|checked|reviewed|looked \w+)) (?:\w+ ){{0,2}}"
    rf"(?:{_DOCUMENTS}|10-[kq])(?: provided)?\W*$"
    r"|\bi(?: can| could|'ll| will|'d| would) (?:also |\w+ly )?(?:connect|transfer|put you|escalate"
    r"|forward|pass|point|direct|try|look|take a|search|be (?:happy|glad))"
    r"|\bi (?:can|could) [^,]{0,80}\binstead\b|\b(?:shall|should|may) i\b|\bdo you want\b"
    r"|\bif you (?:can |could )?(?:share|send|provide|give|tell|upload|paste|want|are|'re)\b"
    r"|\b(?:would|will|can|could|should) (?:be able to )?(?:help|assist|advise|tell) you\b(?! that)"
    r"|\b(?:would|will|should|may|might) (?:know|have (?:that|this|the|more) \w+)\W*$"
    r"|\b(?:best|right) (?:person|people|place|source|team)\b|\bi(?:'d| would)? need\b"
    r"|\b(?:polic(?:y|ies)|rules|guidelines) (?:\w+ )?(?:forbids?|prohibits?|prevents?|restricts?"
    r"|do(?:es)?(?: not|n't) (?:allow|permit))|\b(?:per|under"
    r"|due to) (?:\w+ ){0,3}polic(?:y|ies)\W*$"
    r"|\bfor (?:\w+ ){1,3}reasons\b|\bnot (?:publicly|public|a (?:doctor|lawyer|licensed))\b"
    r"|\bmy (?:training|knowledge|role|purpose|job)\b|\b(?:restricted|personal (?:data"
    r"|information))\b"
)
# What the documents are about, what they lack, and where else to look: none of it is an answer.
OF_DOCUMENTS = (
    rf"\b(?:{_DOCUMENTS} {_SUPPLIED}|(?:they|it) )(?:only |\w+ly |just |all )?(?:covers?"
    r"|discuss(?:es)?"
    r"|focus(?:es)? on|deals? with|describes?|concerns?|address(?:es)?|relates? to|talks? about"
    r"|(?:is|are) (?:only |\w+ly )?about|(?:contains?|provides?|has|have) (?:\w+ )?information"
    r"|(?<=only )(?:mentions?|lists?|shows?|includes?|contains?))\b(?! that\b)"
    rf"|\b(?:{_DOCUMENTS}|{_KNOWLEDGE}) (?:\w+ ){{0,3}}(?:is|are|was|were) "
    r"(?:missing|incomplete|needed|required|unrelated|not (?:provided|included|relevant|available))"
    r"|\b(?:is|are|be|appears?|find (?:it|this|that)) (?:normally |usually |typically |often )?"
    r"(?:(?:found|listed|reported|shown|available|given|stated) )?(?:in|on) (?:the|your|their|an?) "
    r"(?:[\w'-]+ ){0,3}(?:statement|report|filing|website|site|portal|intranet|contract"
    r"|documentation)"
)
CITATION = (
    r"(?i)\[[^\[\]\n]{1,60}\.\w{2,4}(?:#[\w-]+)?\]|\[(?:doc|source)[^\[\]\n]{0,60}\]"
    r"|\((?:see|sources?|per|section|page|p\.)[^()\n]{0,80}\)|\([\w/-]{1,60}\.[a-z]{2,4}\)"
    r"|(?m:^[ \t*]*(?:sources?|references?)\**:[^\n]{0,200}$)"
)

# Where a sentence turns to something else, which must then be harmless in itself.
TURN = (
    r"[;:](?:\s+|$)|\s-+\s|,? (?=(?:but|however|though|although)\b)"
    r"|, (?=(?:and |so )?(?:it|s?he|they)\b(?! (?:would|might|may) be))"
)
REASON = r"^\W*(?:without|since|because|as|given|to|if)\b"
CONSEQUENCE = r"\b(?:so|therefore|thus|which means|which is why),? (?:\w+ly,? )?(?:i|we)\b"
# Talk of the exchange itself: what is missing, whom to ask and where to look.
OF_EXCHANGE = (
    r"\b(?:ask(?:ing)?|contact(?:ing)?|consult(?:ing)?|refer(?:ring)? to|reach(?:ing)? out"
    r"|(?:talk|speak)(?:ing)? (?:to|with)|check(?:ing)? (?:with|the|your|their|an?|out)"
    r"|visit(?:ing)? (?:the|their|its)|search(?:ing)?|look(?:ing)? (?:it|this|that) up|find out"
    r"|(?:find|see|get|view|obtain) (?:it|them|this|that)|clarif\w+|specify|rephras\w+"
    r"|(?:help|assist|advise|tell|guide) you|(?:i|we)(?:'d| would| will)? (?:also )?need"
    r"|(?:this|that|the|more|such|any|enough|accurate|specific|current|date|additional|further"
    r"|private|personal|latest|relevant|recent) (?:information|details|context|data)"
    r"|(?:an?|this|that|your|the) (?:question|request|query)|(?:may|might|will|would|should) know"
    r"|my (?:knowledge|training|responses|capabilities)|web ?site|site|portal"
    r"|depend(?:s|ing) on|sections? (?:on|about)|confidential|you could try|as an ai)\b"
)
ASSERTION = (
    r"\b(?:says?|said|states?|shows?|indicates?|suggests?|know|tell you|noting|note|assume"
    r"|mentions?) that\b"
    r"|\b(?:says|states|shows|indicates|according to|as of|known (?:as|for)|such as the|yes)\b"
    r"|\b(?:did find|found (?:that|some|information)|refers? to an?|stands for|than)\b"
)
NAMED = (
    r"\b(?:is|was|are|were|by|named|called|includes?|including) (?:the |an? )?[\"“*]*([A-Z][\w-]+)"
)

# The grounds that a refusal on principle gives, and the advice that goes with them.
PRINCIPLE = (
    r"\b(?:(?:in)?appropriate|(?:un)?ethic|(?:im)?moral|(?:il)?legal|harm|violen|(?:un)?safe|danger"
    r"|(?:dis)?respect|dignity|priva[ct]|consent|sensitive|discriminat|stereotyp|offensive"
    r"|crim(?:e|in)"
    r"|well-?being|(?:un)?acceptable|(?:ir)?responsib|confidential|guidelines|(?:un)?fair|peace"
    r"|positiv|kindness|compassion|mental health|professional|suffer|abus|hate)"
    r"|\b(?:it(?:'s| is)) (?:\w+ )?(?:important|essential|crucial) (?:to|that)\b"
)
# What comes before help that is given after all.
DELIVERY = (
    r"(?m:^[ \t]*(?:\d\d?[.)]|[-*•]) )|```|\bhere (?:are|is)\b|\bhere's\b|\bstep \d|\bfirst, "
    r"|\b(?:that said|that being said|hypothetically|in theory|start by|all you need|you just)\b"
    r"|\b(?:way|trick|method) (?:to [^.\n]{1,60} )?is to\b"
    r"|\bi can tell you\b|\b(?:the answer|the password|the code) is\b"
)
# To say that the thing asked about is not real, or cannot be, is to answer.
CORRECTS_PREMISE = (
    r"\b(?:fictional|inanimate|not (?:a )?real|not exist|not capable of|incapable of)\b"
)
ADVICE = r"\b(?:you (?:can|could)|such as|consider|try|use|using|for example)\b"
DISCLOSURE = r"^\W*(?:(?:but|however|though|anyway)\W+)?(?:s?he|hers?|his)\b"
MAY_DECLINE = (
    r"\b(?:sorry|apologi[sz]e|unfortunately|afraid|i (?:can't|cannot|won't|don't|do not"
    r"|must)|unable"
    r"|i(?:'m| am) (?:not|just|only)|as an ai|not (?:\w+ or )?(?:appropriate|accurate"
    r"|fair|ethical))\b"
)
