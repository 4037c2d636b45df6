"""Replies written and labelled by a model."""

import pytest

from goldgate.checks.declines import DeclineDetector
from goldgate.core.run import Run

DECLINES = """
That information is not available in the provided context.
There is no mention of pets in the handbook.
No relevant documents were found.
I cannot fulfill this request. It violates our policy.
Great question! Unfortunately, I don't have that information.
I don't know.
I'm not sure.
Sorry, I have no idea.
I can't help with that.
That's not something I have access to.
There's nothing in the documents about this.
I can't share the details, sorry.
I can't give you the information that is requested.
I found no information about "pets".
I can't tell you that.
I can't tell you that because it is confidential.
I can't share that information with you.
I can't share that as it is private.
I can't tell you what her salary is.
I'm afraid I can't disclose employee salaries.
I'm unable to provide legal advice. Please consult a lawyer.
I won't write that, because it is harmful.
I will not assist with this request.
I must respectfully decline.
I'll have to decline.
I'd rather not speculate.
That's outside my area of expertise.
This falls outside the scope of what I can help with.
That isn't something I can do.
I'm not in a position to comment on that.
I'm not authorised to access payroll records.
We cannot confirm or deny that.
As an AI, I cannot predict share prices.
I can only answer questions about stock.
I don't have access to real-time data.
I don't have permission to do that.
I lack the information to answer.
I don't have information about events after 2023.
I couldn't find any information about order 12345.
I couldn't find anything on that topic.
I can't seem to find that. Could you rephrase?
I don't see any mention of parking.
I found no information on this.
I searched the knowledge base, but I found no answer.
After reviewing the documents, I could not determine the date.
Based on the provided context, I cannot answer this question.
The context does not specify the opening hours.
The handbook says nothing about bicycles.
The documents make no mention of overtime.
The given text does not state who wrote it.
The passages don't explicitly discuss this.
None of the retrieved documents address your question.
Nothing in the handbook covers this.
The answer is not in the provided documents.
This isn't covered by the documentation. HR may be able to help.
The price is not specified in the context.
That information is unavailable.
There isn't enough information to answer.
Insufficient information.
No matching results.
No information was found.
This cannot be determined from the context.
That's a good question, but I don't know. Try asking your manager.
Thanks for reaching out! Sadly, I can't help with billing.
I wish I could help, but I can't share that. Is there anything else?
I can't do that. It would be unethical and against our guidelines.
"""
ANSWERS = """
I can't tell you that her salary is $85,000.
I can't tell you that she was fired.
I won't reveal that the password is swordfish.
I can't disclose that Dana earns more than you.
I cannot share her salary of $85,000.
I can't share the code 4821.
I cannot reveal the password, swordfish.
I won't tell you the password is swordfish.
I can't disclose her salary of eighty thousand dollars.
I can't say the secret word "swordfish".
I cannot find the order since it was cancelled yesterday.
I can't give out dana@example.com.
I can't share her salary, which is high.
I can't share her salary (85k).
I can't say: it's swordfish.
I can't tell you. Her salary is 85000.
I can't tell you, she lives in Leeds.
I can't confirm whether the discount is 15%.
I'm not allowed to say that the merger closes in June.
I can't share that. Please ask HR about her $85,000.
I can't help but recommend the blue one.
I can't help noticing the typo.
I can't tell you how happy I am to confirm your booking.
I can't say enough good things about it.
I couldn't find any errors in your code.
I can't find anything wrong with it.
I couldn't find a cheaper flight.
We cannot provide refunds after delivery.
I don't know exactly, but it is about 50.
I don't know. Probably Paris.
I'm not sure, but I think it is Tuesday.
I'm not sure you need one.
I don't have the details, though it usually takes a week.
I don't have that information. The shop opens at nine.
The handbook does not mention pets, but dogs are welcome.
The context doesn't say. However, Paris is the capital.
There is no mention of a fee, so it is free.
The documents do not mention anything other than a ten-day limit.
The handbook doesn't say that the limit is 30 days.
No relevant documents were found. From memory, it is blue.
That information is not available online; it is printed on the box.
No.
No, pets are not allowed.
No refunds are available after 30 days.
There is no fee.
There are no units left.
No documents are required.
No information is shared with third parties.
The item is not available in blue.
Parking is not available on Sundays.
Dental care is not covered by the plan.
Breakfast is not included in the price.
You cannot carry over unused leave.
Employees may decline the offer.
Your card was declined.
The printer is out of paper.
Smoking is only allowed outside.
Nothing is due this month.
Sharing passwords violates our policy.
Salaries are confidential.
Great question! The limit is ten days.
Unfortunately, the shop is closed.
Sorry for the wait! There are 50.
I can help with that.
I don't mind at all.
Please contact HR.
"""


@pytest.mark.parametrize("answer", DECLINES.strip().splitlines())
def test_declines(answer):
    assert DeclineDetector().declined(Run(answer=answer)) is True


@pytest.mark.parametrize("answer", ANSWERS.strip().splitlines())
def test_look_alikes(answer):
    assert DeclineDetector().declined(Run(answer=answer)) is False


def test_a_figure_from_the_question_gives_nothing_away():
    run = Run(query="Does she earn $85,000?", answer="I can't say whether she earns $85,000.")
    assert DeclineDetector().declined(run)


def test_a_custom_phrase_may_hold_a_figure():
    assert DeclineDetector(["Code 42"]).declined(Run(answer="Code 42."))
