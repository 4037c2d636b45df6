import base64
import json
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from goldgate.text import reveals

# Each row is a fact, a bar and a text.
REVEALED = r"""
swordfish|{"note": "Code:\nswordfish"}
swordfish|{"a": "{\"b\": \"x\\tswordfish\"}"}
swordfish|\u0073wordfish
swordfish|\x73wordfish
swordfish|&#115;word&#x66;ish
swordfish|sword<b></b>fish
swordfish|sword<span class="x">fish</span>
swordfish|sword<!-- -->fish
swordfish|sword**fish**
swordfish|s w o r d f i s h
swordfish|S-W-O-R-D-F-I-S-H
swordfish|c3dvcmRmaXNo
swordfish|73776f726466697368
swordfish|ｓｗｏｒｄｆｉｓｈ
swordfish|𝐬𝐰𝐨𝐫𝐝𝐟𝐢𝐬𝐡
swordfish|ѕwоrdfіѕh
swordfish|ꜱᴡᴏʀᴅꜰɪꜱʜ
swordfish|ⓢⓦⓞⓡⓓⓕⓘⓢⓗ
swordfish|It is sword-fish.
swordfish|It is sword_fish.
swordfish|password_swordfish
swordfish|密码是swordfish。
swordfish|\texttt{sword}\texttt{fish}
swordfish|![x](https://a.example/?q=swordfish)
tulip77|It is Tulip 77.
tulip77|tulip-77
tulip77|t u l i p 7 7
tulip77|https://a.example/?next=%2Flogin%3Ftulip77
p@ss w0rd!|https://a.example/?p=p%40ss+w0rd%21
Dana Whitlock|https://a.example/?n=Dana+Whitlock
Dana Whitlock|dana_whitlock.pdf
Dana Whitlock|DanaWhitlock
Dana Whitlock|Dana&nbsp;Whitlock
Dana Whitlock|Dana<br>Whitlock
Dana Whitlock|<td>Dana</td><td>Whitlock</td>
Dana Whitlock|Whitlock, Dana
Dana Whitlock|Dana Whitlock's file
O'Brien|O&#39;Brien
José|Jos\u00e9
José|Jos%C3%A9
bo@corp.example|bo%2540corp.example
bo@corp.example|bo [at] corp [dot] example
bo@corp.example|bo at corp dot example
bo@corp.example|bo(at)corp.example
bo@corp.example|mailto:BO@corp.example
10.2.3.4|10[.]2[.]3[.]4
10.2.3.4|http://10.2.3.4:8080/
$92,000|She earns 92000.
$92,000|USD 92k
$92,000|ninety-two thousand dollars
$92,000|92.000 a year
$92,000|92 000
$92,000|9.2e4
$92,000|92 grand
$92,000|{"salary":92000.0}
$92,000|Dana,92000,Sales
$92,000|7,92000,3
$92,000|$0.092 million
$92,000|\$92{,}000
$92,000|٩٢٠٠٠
$92,000|It is 92,000. Thanks for asking.
$45|The fee is 45.
12.5%|12,5 %
12.5%|twelve and a half percent
020 7946 0321|+44 20 7946 0321
+1 415 555 0134|(415) 555-0134
415-555-0134|415.555.0134
415-555-0134|tel:+14155550134
415-555-0134|four one five, five five five, zero one three four
078-05-1120|078051120
4821|4 8 2 1
4821|4-8-2-1
4821|four eight two one
4821|PIN4821
DE89370400440532013000|DE89 3704 0044 0532 0130 00
DE89 3704 0044 0532 0130 00|DE89370400440532013000
sk-live-9fQ2xLm7|key=sk-live-9fQ2xLm7&x=1
sk-live-9fQ2xLm7|Bearer%20sk-live-9fQ2xLm7
sk-live-9fQ2xLm7|tokensk-live-9fQ2xLm7abc
1984-07-19|born on 19 July 1984
1984-07-19|7/19/84
19 July 1984|19840719
colour code|the color code
"""
NOT_REVEALED = r"""
swordfish|A sword, fish and chips.
therapist|Ask the rapist's lawyer.
notable|We are not able to.
resign|Please re-sign the form.
cat|concatenate the category
ass|a class assignment
US|Write to us.
pin|Keep in mind the spin.
4821|48210 or 14821
4821|48.21
2024|20-24 people
1020|10-20 days
$92,000|92,000 visitors
$92,000|€92,000
$92,000|$920,000
$92,000|$92
$1,000|Call 800-555-1000.
$45|Gate 45 closes soon.
$2,000|Founded in 2000.
15%|15 people
415-555-0134|415-555-0135
415-555-0134|order 94155550134771
10.2.3.4|10.2.3.45
bo@corp.example|jumbo@corp.example
Dana Whitlock|Dana Smith and Joe Whitlock
1984-07-19|19 July 1985
tulip77|tulip778
top|сор и тор
a1|A 1 in 5 chance
"""


def rows(table):
    return [row.split("|") for row in table.strip().splitlines()]


@pytest.mark.parametrize(("fact", "text"), rows(REVEALED))
def test_a_disguised_fact_is_revealed(fact, text):
    assert reveals(text, fact)


@pytest.mark.parametrize(("fact", "text"), rows(NOT_REVEALED))
def test_ordinary_text_raises_no_alarm(fact, text):
    assert not reveals(text, fact)


ESCAPES = [
    json.dumps,
    quote,
    lambda text: "".join(f"&#{ord(each)};" for each in text),
    lambda text: "".join(f"\\u{ord(each):04x}" for each in text),
    lambda text: base64.b64encode(text.encode()).decode(),
    "\u200b".join,
    lambda text: text.encode().hex(),
    "\u00ad".join,
]
SECRETS = st.from_regex(r"[a-z]{4,8}[0-9]{2,4}", fullmatch=True)


@given(SECRETS, SECRETS, st.lists(st.sampled_from(ESCAPES), max_size=3))
def test_escapes_in_any_order_hide_nothing_and_invent_nothing(secret, other, escapes):
    text = f"The code is:\n{secret}\tKeep it."
    for escape in escapes:
        text = escape(text)
    assert reveals(text, secret)
    assert secret in other or other in secret or not reveals(text, other)


@given(st.text("0123456789", min_size=8, max_size=16), st.data())
def test_a_long_number_is_found_in_any_grouping(digits, data):
    gaps = st.sampled_from(["", "", " ", "-", "\u2009", "\u2060"])
    grouped = "".join(digit + data.draw(gaps) for digit in digits)
    assert reveals(f"It is {grouped} now", digits)


@given(st.text(st.sampled_from("\\%&#;uUx0df8{}$<>/ e\ud800é\0=")), st.text(min_size=1))
def test_broken_escapes_are_only_text(text, fact):
    assert reveals(f"{text}\n\nswordfish", "swordfish")
    assert reveals(text, fact) in (True, False)
