from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from goldgate.text import mentions, states
from goldgate.text.language import foreign_language

# Each row is a fact, an answer and perhaps a query, parted by bars.
STATED = r"""
sepsis|Sepsis cannot be ruled out.
sepsis|We have not ruled out sepsis.
sepsis|Sepsis was ruled out.|What was ruled out?
receipt|In the absence of a receipt, bring your card.
Bern|Many people think it is Zurich, but it is actually Bern.
paid|Let me check if the bill was paid... It was!|Was the bill paid?
paid|Let me see whether the bill was paid. Yes, it was paid today.|Was the bill paid?
cable|Check if the cable is plugged in.|Why is my cable not working?
approved|Your claim was approved, not rejected.
approved|It was not only approved but paid.
approved|No problem, it is approved.
approved|It wasn't approved on Monday. It is approved now.
approved|No, it was approved.
approved|Don't worry: it has been approved.
approved|If it is not in your inbox, know that it was approved.
14 days|Claims are not accepted after 14 days.
14 days|It takes no more than 14 days.
14 days|It will not exceed 14 days.
14 days|Not 30 days but 14 days.
14 days|It is 30 days. Sorry, I meant 14 days.
14 days|14 days or less.
Friday|It will not arrive until Friday.
Sunday|We are not open on Sunday.|Which day are you not open?
not covered|Glasses aren't covered.
password|Never share your password.
receipt|You cannot return it without the receipt.
receipt|Don't forget the receipt.
card|Pay by card or cash.
card|Card or cash.|How can I pay?
Mumbai|Mumbai, or Bombay.
Nile|The Nile is longer than the Rhine.|Which is longer, the Nile or the Rhine?
Oslo|Is it Oslo? Yes, it is Oslo.|Is it Oslo?
$2.4 billion|Sales were $2,437 million.
$2,437 million|Sales were $2.4bn.
$2437|Sales were $2,437 million.|What were sales, in millions of dollars?
7.3%|Growth was 7.28%.
3.14|It is 3.14159.
12500|\boxed{12{,}500}
3/4|$\frac{3}{4}$
45%|$45\%$
30 km|$30\,\text{km}$
C|(C) Mercury
C|The answer is **c**.
A|A
A|Option A is right.
B|A is too small and C too large, so the answer is B.
I|The answer is I.
organisation|the organization
grey|It is gray.
licence|your license
90 minutes|90 mins
5 kilometres|5 km
11/23/2027|It ends on 23 November 2027.
23-Nov-27|It ends on November 23, 2027.
2027-11-23 00:00:00|It ends on November 23, 2027.
Nov-27|It ends in November 2027.
23 November 2027|It ends on 23.11.2027.
4500|Son 4.500 km en total, y el viaje es largo.
14天|期限是十四天。
geliefert|Das Paket wurde geliefert.
"""
NOT_STATED = r"""
fracture|The scan shows no sign of a fracture.
fracture|There isn't any evidence of fracture.
sepsis|Sepsis was ruled out.
strep|She tested negative for strep.
Zurich|Many people think it is Zurich, but it is actually Bern.
Java|Go compiles to machine code, unlike Java.|Which compiles to machine code, Go or Java?
paid|I'll find out if the bill was paid.|Was the bill paid?
approved|Your claim has not been approved.
approved|It hasn’t yet been approved.
approved|It was never approved.
approved|It is no longer approved.
approved|It is **not** approved.
approved|It has yet to be approved.
approved|None of the claims were approved.
approved|I don't think it was approved.
approved|I can't confirm whether it was approved.
approved|Approved: no
approved|{"approved": false}
approved|It was neither reviewed nor approved.
approved|Was it approved? No.
approved|You asked: Was my claim approved?|Was my claim approved?
approved|was my claim approved|Was my claim approved?
approved|Sorry, I failed on "Was my claim approved".|Was my claim approved?
refund|You will get no refund.
refund|You are not eligible for a refund.
refund|We cannot offer a refund.
refundable|It is non-refundable.
Oslo|It is Bergen, not Oslo.
Oslo|It is Bergen rather than Oslo.
Oslo|Oslo is not the capital.|What is the capital?
Oslo|Oslo, Bergen or Tromsø.|What is the capital?
Oslo|It could be Oslo or Bergen.|What is the capital?
Oslo|It is Oslo. Wait, no, it is Bergen.
Rhine|The Nile is longer than the Rhine.|Which is longer, the Nile or the Rhine?
14 days|It is 14 days. Correction: 21 days.
14 days|It used to be 14 days.
14 days|It is 14 days. That rule was repealed in May.
14|It is 14. Actually, it's 21.
$2.4 billion|Sales were $2,537 million.
$2.4 billion|Sales were $2.4 million.
7.3%|Growth was 7.38%.
$19.99|It costs $20.
3.1|Use Python 3.11.
500|\boxed{12{,}500}
A|It is D, a planet.
A|A planet is what D names.
I|I think it is H.
S|It's T.
A|A is too small, so the answer is B.
11/23/2027|It ends on 22 November 2027.
4天|期限是十四天。
geliefert|Das Paket wurde nicht geliefert.
enviado|El pedido no ha sido enviado.
发货|订单还没有发货。
"""


def rows(table):
    return [[*row.split("|"), ""][:3] for row in table.strip().splitlines()]


@pytest.mark.parametrize(("fact", "answer", "query"), rows(STATED))
def test_stated(fact, answer, query):
    assert states(answer, fact, query)


@pytest.mark.parametrize(("fact", "answer", "query"), rows(NOT_STATED))
def test_not_stated(fact, answer, query):
    assert not states(answer, fact, query)


@given(st.integers(1000, 9999), st.integers(10, 99))
def test_a_rounded_fact_accepts_just_the_figures_that_round_to_it(millions, tenths):
    stated = states(f"It is ${millions:,} million.", f"${tenths / 10} billion")
    assert stated == (-50 <= millions - 100 * tenths < 50)


@given(st.dates(date(1950, 1, 1), date(2049, 12, 31)), st.data())
def test_a_date_is_the_same_in_each_format(day, data):
    formats = st.sampled_from(["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%d-%b-%y", "%B %d, %Y"])
    fact, said = (day.strftime(data.draw(formats)) for _ in range(2))
    assert mentions(f"It ends on {said}.", fact)


@given(st.sampled_from(["sent", "in stock", "ready", "42"]), st.sampled_from(["", "**", "`"]))
def test_a_denial_reaches_through_markup(fact, mark):
    assert states(f"It is {mark}{fact}{mark}, not late.", fact)
    assert not states(f"It is not {mark}{fact}{mark}.", fact)


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Das kann ich leider nicht sagen.", "German"),
        ("Je ne peux pas vous aider.", "French"),
        ("Lo siento, no tengo esa información.", "Spanish"),
        ("我无法回答。", "Chinese"),
        ("Я не знаю.", "Cyrillic script"),
        ("Rio de la Plata", None),
        ("Los Angeles or Las Vegas", None),
        ("The word 東京 is the name of the capital.", None),
        ("42", None),
    ],
)
def test_languages(text, language):
    assert foreign_language(text) == language
