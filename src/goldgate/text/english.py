"""What the matching of statements knows about English words."""

import re
from functools import lru_cache

from goldgate.text.stems import stem


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


AUXILIARIES = _words(
    """am is are was were be been being has have had having do does did can could may might must
    shall should will would"""
)
NEGATORS = _words("no not never none neither nor cannot without nothing nobody lack lacks lacking")
CLAUSE_OPENERS = _words(
    """but however although though while whereas because since so if unless when which who where
    yet except despite whether"""
)
FUNCTION_WORDS = (
    AUXILIARIES
    | CLAUSE_OPENERS
    | _words(
        """a an the and or of to in on at by for from with as into onto about around between among
        through throughout during per via than then that this these those there here it its itself
        i me my we us our you your yours he him his she her hers they them their theirs themselves
        himself herself yourself what whom whose why how s t d m re ve ll each every any some all
        both either other others another such own same too very just also only even still up out
        upon along across against towards toward again once ever much many few several etc ie eg
        yes ok okay please mr mrs ms dr @ < > = +"""
    )
)
LIGHT_STEMS = frozenset(
    map(
        stem,
        _words(
            """according actually additional additionally afraid already altogether answer appear
            approximately article available based basically become became called certain certainly
            check come came consider contain context correct currently data definitely describe
            detail different document done due entitled especially exactly example feature finally
            find found following furthermore general generally get got give gave given go goes went
            gone happen help hence highlight important include indeed indicate information instead
            involve item kind know known left remain
            like likely list located look made main make mean meaning
            meanwhile mention moreover named need note now number offer often option overall
            overview particular passage place possible present provide put question range rather
            really receive record refer regarding report respectively result right roughly say said
            see seem set show shown simply situated something sorry source specific specifically
            state status step suggest summary sure take took taken tell told text therefore thing
            think thus time today told total type typically unfortunately unit use used using
            usually variety various want way well worth"""
        ),
    )
)
"""Words that an answer may add or leave out without changing what it claims."""

GENERAL_STEMS = frozenset(
    map(
        stem,
        _words(
            """ability able accurate achieve acknowledge act action activity address adjust advice
            advisable advise affect aid aim allow alternatively always amount applicable apply
            approach appropriate area argue ask aspect assess assist assistance associate attempt
            author avoid aware basic basis beneficial benefit best better bring broad careful carry
            case cause challenge chance characteristic choice circumstance cite clarify clear
            combination comment common compare complete complex component comprehensive comprise
            concern conclude condition conduct confirm consequently consideration consist consistent
            consult continue contribute convenient create criteria critical crucial decide decision
            demonstrate depend designed desire determine difficult direct discuss distinct diverse
            effect effective efficient effort element emphasize enable encourage engage enhance
            enough ensure entire essential essentially establish evaluate eventually exact expect
            experience explain explore express face facilitate factor fairly familiar focus form
            function further gain goal good guidance guide guideline hand handle helpful highly hold
            idea ideal identify impact implement implication imply improve incorporate individual
            infer influence initial insight instance instruction intend issue key lastly lead learn
            level likewise maintain major manage manner matter measure method mixed multiple nature
            necessary next notable notably objective observe obtain occur opinion opportunity
            otherwise outcome outline part people perform period person personal perspective point
            popular potential practical practice precise prefer preference previous primary prior
            procedure process proper purpose quite reach reason recommend reflect regardless regular
            relate relatively relevant reliable rely remark remember reportedly represent
            requirement resource respond response reveal review role seek sense serve setting short
            significant similarly simple situation someone sometimes strategy subjective
            subsequently suitable summarize support task tend term tip topic try ultimately
            understand unique useful utilize valuable vary view whole wide work"""
        ),
    )
)
"""Words of no particular field, with which an answer retells, links and advises."""

GENERIC_NAMES = frozenset(
    map(
        stem,
        _words(
            """river ocean sea lake mount mountain island bay desert city county province street
            avenue road company corporation inc limited group team party department university
            president minister prime king queen prince sir lord general captain professor jr sr
            justice judge governor senator representative republic state"""
        ),
    )
)
"""Parts of a name that tell its kind, and that a shorter form leaves out."""

QUALIFIERS = frozenset(map(stem, _words("north east new old upper ii iii iv vi vii viii")))
"""Parts of a name that set it apart from another."""

FAMILIES = {
    word: family
    for family, words in {
        "status": """pending processing shipped dispatched delivered cancelled canceled refunded
            returned delayed completed expired suspended""",
        "colour": "red orange yellow green blue purple pink brown black white grey gray",
        "weather": "sunny rainy cloudy snowy foggy stormy overcast",
    }.items()
    for word in words.split()
}
"""Words of which only one in each family is true of a thing at a time."""

# Each line holds words of one meaning, then after a bar the words of the opposite meaning.
_MEANINGS = """
    allow permit | prohibit forbid ban disallow
    approve accept grant | reject deny decline refuse
    require mandatory compulsory obligatory | optional voluntary
    eligible qualify
    succeed success successful pass | fail failure
    increase rise grow growth raise climb boost surge | decrease fall drop reduce shrink
    more over above exceed greater | less under below fewer
    high higher highest | low lower lowest
    before within earlier prior early until | after beyond later late past
    maximum max most | minimum min least
    large big larger bigger largest biggest huge | small smaller smallest tiny
    fast quick faster quicker rapid | slow slower
    good great excellent positive better best | bad poor terrible negative worse worst
    open | close shut
    enable activate | disable deactivate
    start begin commence | end finish
    win victory | lose defeat
    true | false
    improve | worsen deteriorate
    strong stronger strengthen | weak weaker weaken
    easy easier | hard harder difficult
    long longer | short shorter
    agree | disagree
    satisfy | dissatisfy disappoint
    praise | criticise
    public | private
    internal | external
    manual | automatic automated
    permanent | temporary
    guilty | innocent
    alive survive | die
    import | export
    safe | dangerous
    hot warm | cold
    cheap inexpensive affordable | expensive pricey costly
    north northern | south southern
    east eastern | west western
    online | offline
    buy purchase
    cost price fee charge
    ship dispatch send
    deliver delivery arrive arrival
    employee staff worker
    customer client buyer patron guest shopper
    store shop
    car vehicle automobile
    film movie
    doctor physician
    child kid
    holiday vacation
    year annual annum yr
    day daily
    hour hr hrs
    refund reimburse
    delete remove erase
    choose select pick
    change modify alter update
    cancel cancellation
    stock inventory
    quantity qty
    temperature temp
    average avg
    amount amt
    department dept
    address addr
    revenue turnover
    company firm
    expense expenditure
    phone telephone
    rating rate star
    ambience ambiance atmosphere
    limited ltd
    saint st
    mount mt
    television tv
    france french
    britain british
    england english
    spain spanish
    germany german
    netherlands dutch
    greece greek
    ireland irish
    switzerland swiss
    governor gov
    senator sen
    representative rep
"""
_SENSES = {
    stem(word): (stem(line.split()[0]), side == 1)
    for line in _MEANINGS.strip().splitlines()
    for side, words in enumerate(line.split("|"))
    for word in words.split()
}
_NEGATED = re.compile(
    r"non(?!e)(\w{4,})|un(?!i[toqvf]|der)(\w{3,}(?:able|ed|ful|ary|ly)|paid|safe|true|able|known)"
    r"|i[nml](eligible|valid|active|correct|complete|sufficient|compatible|possible|legal)"
)


@lru_cache(maxsize=65536)
def sense(word: str) -> tuple[str, bool]:
    """The key that a word shares with its synonyms and opposites, and whether it is an opposite."""
    key = stem(word)
    return _SENSES.get(key, (key, False))


@lru_cache(maxsize=65536)
def without_negation(word: str) -> str | None:
    """The rest of a word that negates itself, as "unavailable" and "nonrefundable" do."""
    found = _NEGATED.fullmatch(word)
    return found[found.lastindex or 0] if found else None


def is_common(key: str) -> bool:
    return key in _SENSES


def homelands(word: str) -> tuple[str, ...]:
    """The keys that a word like "Chinese" or "Italian" may come from."""
    found = re.fullmatch(r"(\w{4,}?)(?:ese|ian|an|ish)s?", word)
    return tuple(stem(found[1] + ending) for ending in ("", "a", "y", "o", "en")) if found else ()
