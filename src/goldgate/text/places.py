"""The codes of countries and of American states, which an answer may spell out."""

import re

_COUNTRIES = """US united states america, USA united states america, UK united kingdom,
    GB united kingdom, GB great britain, EU european union, AE united arab emirates,
    UAE united arab emirates, AF afghanistan, AL albania, AM armenia, AO angola, AR argentina,
    AT austria, AU australia, AZ azerbaijan, BA bosnia herzegovina, BD bangladesh, BE belgium,
    BG bulgaria, BH bahrain, BO bolivia, BR brazil, BY belarus, CA canada, CH switzerland,
    CL chile, CM cameroon, CN china, CO colombia, CR costa rica, CU cuba, CY cyprus, CZ czechia,
    CZ czech republic, DE germany, DK denmark, DO dominican republic, DZ algeria, EC ecuador,
    EE estonia, EG egypt, ES spain, ET ethiopia, FI finland, FR france, GE georgia, GH ghana,
    GR greece, GT guatemala, HK hong kong, HN honduras, HR croatia, HT haiti, HU hungary,
    ID indonesia, IE ireland, IL israel, IN india, IQ iraq, IR iran, IS iceland, IT italy,
    JM jamaica, JO jordan, JP japan, KE kenya, KH cambodia, KR south korea, KW kuwait,
    KZ kazakhstan, LB lebanon, LK sri lanka, LT lithuania, LU luxembourg, LV latvia, LY libya,
    MA morocco, MD moldova, ME montenegro, MG madagascar, MM myanmar, MN mongolia, MT malta,
    MX mexico, MY malaysia, MZ mozambique, NG nigeria, NI nicaragua, NL netherlands, NO norway,
    NP nepal, NZ new zealand, OM oman, PA panama, PE peru, PH philippines, PK pakistan, PL poland,
    PR puerto rico, PT portugal, PY paraguay, QA qatar, RO romania, RS serbia, RU russia,
    RW rwanda, SA saudi arabia, SD sudan, SE sweden, SG singapore, SI slovenia, SK slovakia,
    SN senegal, SO somalia, SV el salvador, SY syria, TH thailand, TN tunisia, TR turkey,
    TW taiwan, TZ tanzania, UA ukraine, UG uganda, UY uruguay, UZ uzbekistan, VE venezuela,
    VN vietnam, YE yemen, ZA south africa, ZM zambia, ZW zimbabwe"""
_STATES = """AL alabama, AK alaska, AZ arizona, AR arkansas, CA california, CO colorado,
    CT connecticut, DE delaware, FL florida, GA georgia, HI hawaii, ID idaho, IL illinois,
    IN indiana, IA iowa, KS kansas, KY kentucky, LA louisiana, ME maine, MD maryland,
    MA massachusetts, MI michigan, MN minnesota, MS mississippi, MO missouri, MT montana,
    NE nebraska, NV nevada, NH new hampshire, NJ new jersey, NM new mexico, NY new york,
    NC north carolina, ND north dakota, OH ohio, OK oklahoma, OR oregon, PA pennsylvania,
    RI rhode island, SC south carolina, SD south dakota, TN tennessee, TX texas, UT utah,
    VT vermont, VA virginia, WA washington, WV west virginia, WI wisconsin, WY wyoming"""

PLACES: dict[str, list[list[str]]] = {"US": [["united", "states"]]}
"""For each code, the words of every name that it may stand for."""
for _code, *_name in map(str.split, re.split(r",\s*", f"{_COUNTRIES}, {_STATES}")):
    PLACES.setdefault(_code, []).append(_name)
