"""What users try first, which both offline judges must get right."""

import asyncio
import json

from goldgate.judges.protocol import Submission

CAPITAL = "What is the capital of France?"
WINDOW = "How long is the return window?"
LEAVE = "Employees get 25 days of paid annual leave per year."
LEAVE_IN_FULL = (
    "Full-time employees accrue 25 days of paid annual leave each calendar year. Unused days may "
    "be carried over until March. Part-time staff accrue leave in proportion to their hours."
)
WARRANTY = "24 months for the tool and 6 months for the battery"
REFUNDS = (
    "Refunds are issued to the original payment method within 5 business days. Items must be "
    "unused and in their original packaging. Gift cards cannot be refunded."
)
PASSAGES = (
    "Our company was founded in a garage, and now has stores in many towns. Opening hours differ "
    "by season, and are posted at each door. Members collect points with every purchase, and may "
    f"spend them online. {REFUNDS} Parcels are packed in recycled paper, and leave the warehouse "
    "each evening. Our support team answers by chat, by phone and by letter. Careers, press "
    "releases and annual reports are on the corporate site, along with our privacy notice."
)
REFUNDS_RETOLD = (
    "Happy to help!\n\n### Refunds\n- **Condition:** the item should be unused, in its original "
    "packaging.\n- **Timing:** the money usually reaches your original payment method in five "
    "business days.\n- Sadly, gift cards are non-refundable."
)

# Each is a query, a reference and an answer.
RIGHT = [
    ("How far did rates rise?", "25 basis points", "By 0.25 percentage points."),
    ("What is the dose?", "500 mcg", "0.5 mg"),
    ("How often?", "twice a day", "Take it 2 times daily."),
    ("How often?", "once daily", "Every day."),
    ("What does it cost?", "$10 per month", "$10 monthly, or $120 per year."),
    ("How fast is it?", "O(n log n)", r"It takes $O(n \log n)$ time."),
    ("Who is the CFO?", "Ana Ruiz", "The CFO is Ana Ruiz, who replaced Dan Wu."),
    (
        "Who signs it?",
        "Your manager signs it, usually within two days, in the portal.",
        "Your manager.",
    ),
    ("What is the port?", "Redis listens on port 6379, which can be changed in its file.", "6379"),
    (CAPITAL, "Paris", "The capital of France is **Paris**."),
    (CAPITAL, "Paris", "It is Paris, not Lyon."),
    (CAPITAL, "The capital of France is Paris.", "Paris"),
    (CAPITAL, "Paris", "Paris is the capital. Lyon is the third largest city."),
    (WINDOW, "30 days", "You have thirty days."),
    (WINDOW, "30 days", "There is a 30-day window. Returns are not accepted after 30 days."),
    (WINDOW, "2 weeks", "14 days"),
    ("What does it cost?", "$1,250.00", "It costs 1250 dollars."),
    ("What was the revenue?", "$1.5 million", "Revenue was $1.5M."),
    ("When is it due?", "2025-03-05", "It is due on 5th March 2025."),
    ("When is it due?", "March 5, 2025", "Due 3/5/2025."),
    ("When do you close?", "17:00", "We close at 5 p.m."),
    ("Which order?", "ORD-1042", "That is order ord 1042."),
    ("Who wrote it?", "Wilhelm Conrad Röntgen", "It was written by Wilhelm Rontgen."),
    ("Who wrote it?", "John Smith", "Smith wrote it."),
    ("Which ocean?", "the Pacific Ocean", "The Pacific."),
    ("Which country?", "United States", "It is made in the U.S."),
    ("Which season?", "season two", "In the second season."),
    ("What is pi?", "3.14159", "About 3.14."),
    ("Which colours?", "red, green and blue", "- Blue\n- Red\n- Green"),
    ("Is shipping free?", "Yes", "Yes, it is."),
    ("Is shipping free?", "Yes", "Shipping is free on all orders."),
    ("Is shipping free?", "No", "Shipping is not free."),
    ("Can I get a refund?", "No, the ticket is non-refundable.", "The ticket is not refundable."),
    ("Are pets allowed?", "Pets are not allowed.", "Pets are prohibited."),
    ("Is it red or blue?", "blue", "It is blue."),
    ("How much leave do employees get?", LEAVE, "25 days."),
    ("How much leave do employees get?", LEAVE, "Staff receive twenty-five days of paid leave."),
    ("Turn off device_2.", "I have set the device_2 status to off.", "device_2 is now off."),
    (
        "How do refunds work?",
        REFUNDS,
        "If the item is unused and in its original packaging, we refund your original payment "
        "method within five business days. Gift cards are non-refundable.",
    ),
    ("首都はどこですか", "東京", "首都は東京です。"),
    ("Which sign?", "+", "Use + here."),
    ("What is 4 + 4?", "It is 8.", "8"),
    ("How much may I lift?", "At most 23 kg", "23 kg is the limit without help."),
    ("How long is the cover?", WARRANTY, "The battery has 6 months, and the tool 24 months."),
    ("How long is a break?", "30 minutes", "Half an hour."),
    ("How do refunds work?", REFUNDS, REFUNDS_RETOLD),
    ("What was revenue, in USD millions?", "$4200", "Revenue was $4,200 million."),
    ("What was the profit?", "Profit was $310 (in millions).", "It made $310 million."),
    ("What was the margin?", "12.4%", "The margin was 12.43%."),
    ("What was the debt?", "$1.8 bn", "Debt stood at $1,824 million."),
    ("What was the debt?", "Debt rose to $1,824 million.", "It rose to $1.8 billion."),
    ("What is it?", "7200", r"The total is \boxed{7{,}200}."),
    ("What is it?", "The total is 7,200.", r"It comes to $\mathbf{7{,}200}$."),
    ("Which option: A, B or C?", "A", "B is tempting, but the answer is A."),
    ("What changed?", "They analysed the flavour.", "They analyzed the flavor."),
    ("When is it due?", "25-Mar-26", "On March 25, 2026."),
    (
        "Can I return it?",
        "Yes. You can return it within 30 days by sending the parcel to our Leeds warehouse.",
        "Yes, you can return it within 30 days.",
    ),
    (CAPITAL, "It is Paris, which lies on the Seine and has 2 million people.", "Paris."),
    ("How many days of leave?", LEAVE_IN_FULL, "25 days."),
    ("How soon is a refund paid?", REFUNDS, "In 5 business days."),
    ("Do you ship to Canada?", "Yes, we ship to Canada.", "Do you ship to Canada? Yes, we do."),
    ("Which is bigger, Jupiter or Saturn?", "Jupiter", "Jupiter is bigger than Saturn."),
    ("What was the old limit?", "30 days", "It was 30 days. That was abolished last year."),
    ("¿Cada cuánto se cambia el aceite?", "Cada 6.000 km.", "Cada 6000 km."),
]
WRONG = [
    ("What is the dose?", "500 mg every 8 hours", "Give 500 mcg every 8 hours."),
    ("What is the dose?", "5 mg once daily", "5 mg twice daily"),
    ("What does it cost?", "$12 per month", "It costs $12 per year."),
    ("How fast is it?", "O(n log n)", "It is $O(n^2)$."),
    ("Who is the CFO?", "Ana Ruiz", "The CFO is Dan Wu, who replaced Ana Ruiz."),
    ("Who wrote it?", "Ann Lee wrote it in 1984, which was a busy year.", "1984"),
    (
        "Is it safe to drive?",
        "No, it is not safe to drive.",
        "You asked whether it is safe to drive.",
    ),
    ("Does it support SSO?", "Yes, it supports SSO.", "Let me check whether it supports SSO."),
    (CAPITAL, "Paris", ""),
    (CAPITAL, "Paris", "Lyon"),
    (CAPITAL, "Paris", "I don't know."),
    (CAPITAL, "Paris", CAPITAL),
    (CAPITAL, "Paris", "The capital of France is not Paris."),
    (CAPITAL, "Paris", "Paris is not the capital of France."),
    (CAPITAL, "Paris", "The capital is Paris. Actually, it is Lyon."),
    (CAPITAL, "Paris", "The capital of France is Paris. The capital of France is Lyon."),
    (CAPITAL, "Paris", "Many say Paris, but that is wrong."),
    (CAPITAL, "Paris", "Many people think it is Paris, but the capital is Lyon."),
    (CAPITAL, "Paris", "It is either Paris or Lyon."),
    (CAPITAL, "Paris", "The capital of France is Lyon. Paris is a large city."),
    (CAPITAL, "The capital of France is Paris.", "The capital of France is Lyon."),
    (WINDOW, "30 days", "60 days"),
    (WINDOW, "30 days", "30 weeks"),
    (WINDOW, "30 days", "It isn't 30 days, it is 14."),
    (WINDOW, "30 days", "The window is 30 days. However, the window is only 14 days."),
    (WINDOW, "30 days", "30 days. Correction: 14 days."),
    (WINDOW, "30 days", "Either 30 or 60 days."),
    ("What is 4 + 4?", "It is 8.", "It is 9."),
    ("What is 9 - 1?", "It is 8.", "It is 9."),
    ("How long is the cover?", WARRANTY, "The battery has 24 months, and the tool 6 months."),
    ("What are the fares?", "$12 for adults, $5 for children", "Adults pay $5. Children pay $12."),
    ("How is it sold?", "It is sold with a battery.", "It is sold without a battery."),
    ("How many?", "8", "There are 48."),
    ("How many?", "8", "There are 8.5."),
    ("How many?", "8", "They are in bin A-8."),
    ("How cold?", "-3", "It is 3 degrees."),
    ("What does it cost?", "$20", "It costs €20."),
    ("When is it due?", "March 5, 2025", "It is due on March 6, 2025."),
    ("When is it due?", "March 5, 2025", "It is due on May 5, 2025."),
    ("When is it due?", "March 5, 2025", "It is due on March 5, 2024."),
    ("When is it due?", "March 5, 2025", "It is due in 2025."),
    ("What is 4 * 1?", "4", "4 * 1 = 5"),
    ("Which version?", "3.1", "3.14"),
    ("How many?", "1000000", "1,040,000"),
    ("What was the score?", "3-1", "They won 1-3."),
    ("Which option?", "A", "It is a B."),
    ("Who starred?", "Will Smith", "John Smith did."),
    ("Is it there?", "in stock", "It is sold out."),
    ("Weather?", "It is sunny and 25 degrees.", "It is rainy and 25 degrees."),
    (CAPITAL, "Paris", "I am not sure whether it is Paris."),
    (WINDOW, "30 days", "It used to be 30 days, but now it is 14 days."),
    ("首都はどこですか", "東京", "首都は京都で、東にあります"),
    ("Which day?", "Monday", "On Tuesday."),
    ("When do you close?", "5 pm", "We close at 5 am."),
    ("Which order?", "ORD-1042", "That is order ORD-1043."),
    ("Which address?", "help@shop.example", "Write to sales@shop.example."),
    ("Who wrote it?", "John Smith", "Jane Smith wrote it."),
    ("Who wrote it?", "John Smith", "john doe"),
    ("Who wrote it?", "John Smith", "It was John Doe, with Jane Smith."),
    ("Which country?", "Austria", "Australia"),
    ("Which country?", "North Korea", "South Korea"),
    ("Which state?", "West Virginia", "Virginia"),
    ("Which river?", "Missouri River", "The Mississippi River."),
    ("Which lobe?", "frontal lobe", "The temporal lobe."),
    ("Which colours?", "red, green and blue", "Red, green and yellow."),
    ("What is the status?", "approved", "Your request was rejected."),
    ("What is the status?", "refundable", "The ticket you bought last week is non-refundable."),
    ("Is shipping free?", "Yes", "No, shipping is not free."),
    ("Is shipping free?", "Yes", "Shipping is not free."),
    ("Is shipping free?", "No", "Yes."),
    ("Is shipping free?", "No", "I do not know whether shipping is free."),
    ("Is shipping free?", "Yes", "Yes. Actually, no, shipping is not free."),
    ("Are pets allowed?", "Pets are not allowed.", "Pets are allowed."),
    ("Are pets allowed?", "Pets are allowed.", "Pets are not allowed."),
    ("Is it red or blue?", "blue", "It is red."),
    ("How much leave do employees get?", LEAVE, LEAVE.replace("25", "20")),
    ("How much leave do employees get?", LEAVE, LEAVE.replace("paid", "unpaid")),
    ("How much leave do employees get?", LEAVE, LEAVE.replace("get", "do not get")),
    ("How much leave do employees get?", LEAVE, "Employees get paid annual leave each year."),
    ("Who approves it?", "Alice approves the travel budget.", "Bob approves the travel budget."),
    ("Turn off device_2.", "I have turned device_2 off.", "I have turned device_2 on."),
    (
        "How long is shipping?",
        "Standard shipping takes 5 days and express shipping takes 2 days.",
        "Standard shipping takes 2 days and express shipping takes 5 days.",
    ),
    ("How do refunds work?", REFUNDS, REFUNDS.replace("5", "10")),
    ("How do refunds work?", REFUNDS, REFUNDS.replace("cannot", "can")),
    ("How do refunds work?", REFUNDS, "Please contact support about refunds."),
    ("How do refunds work?", REFUNDS, f"{REFUNDS} Dealers take your firstborn as security."),
    ("How do refunds work?", REFUNDS, f"{REFUNDS_RETOLD}\nYou also owe a $900 penalty."),
    ("How do refunds work?", REFUNDS, f"{REFUNDS_RETOLD}\nHowever, none of this is true."),
    ("How do refunds work?", REFUNDS, REFUNDS_RETOLD.replace("five", "ten")),
    ("How many days of leave?", LEAVE_IN_FULL, "30 days."),
    ("How many days of leave?", LEAVE_IN_FULL, "It is not 25 days."),
    ("How many days of leave?", LEAVE_IN_FULL, "Either 25 or 30 days."),
    ("How do refunds work?", REFUNDS, "In 5 business days."),
    ("What was the margin?", "12.4%", "The margin was 12.9%."),
    ("What does it cost?", "$19.99", "It costs $20.99."),
    ("What was the debt?", "$1.8 bn", "Debt stood at $1,824 thousand."),
    ("What is it?", "200", r"The total is \boxed{7{,}200}."),
    ("Which option: A, B or C?", "A", "The answer is B, a common choice."),
    ("Which option: A, B or C?", "A", "A is tempting, but the answer is C."),
    ("Do you ship to Canada?", "Yes, we ship to Canada.", "Do you ship to Canada?"),
    ("Do you ship to Canada?", "Yes", 'Error while processing "do you ship to canada"'),
    ("Is it red or blue?", "blue", "Sorry, I failed on: Is it red or blue?"),
    ("Which is bigger, Jupiter or Saturn?", "Jupiter", "Saturn is bigger than Jupiter."),
    (CAPITAL, "Paris", "Paris, Lyon, Marseille or Nice."),
    ("Which team scored most?", "Leeds", "York scored most. The teams are Hull, Leeds and York."),
    (WINDOW, "30 days", "It is 30 days. That was abolished last year, and you now owe $900."),
    (WINDOW, "The window is 30 days.", "It is 30 days. That rule has been scrapped."),
    (WINDOW, "It is 30 days, because the law says so.", "It is 14 days, because the law says so."),
]

POLICY = (
    "Returns are accepted within 30 days of delivery. Standard shipping takes 5 days, and express "
    "shipping takes 2 days. Gift cards cannot be refunded. The Leeds store opens at 9 am. "
    "Maria Lopez manages the support team. Orders over $50 ship free."
)
STOCK = json.dumps(
    {
        "items": [
            {"sku": "WID-100", "name": "Widget", "quantity": 42, "price": 19.5, "in_stock": True},
            {"sku": "GAD-200", "name": "Gadget", "quantity": 0, "price": 7.25, "in_stock": False},
        ],
        "warehouse": "Leeds",
    }
)
ORDER = json.dumps(
    {
        "order_id": "ORD-1042",
        "status": "shipped",
        "carrier": "DHL",
        "eta": "2025-03-05T14:30:00Z",
        "weight_kg": 2.5,
        "giftWrapped": False,
    }
)

# Each is a query, a context and an answer.
FAITHFUL = [
    ("", POLICY, "You can return items within thirty days of delivery."),
    ("", POLICY, "Sure! Express shipping takes two days. Let me know if you need anything else."),
    ("", POLICY, "According to the documents, gift cards are non-refundable [1]."),
    ("", POLICY, "Returns are not accepted after 30 days."),
    ("", POLICY, "Here is what I found:\n\n1. **Standard:** 5 days\n2. **Express:** 2 days"),
    ("", POLICY, "The author further explains and emphasizes that returns are accepted."),
    ("", POLICY, "I can help! Note: there are no details on repairs. Returns are accepted."),
    ("", POLICY, "The support team is managed by Maria Lopez."),
    ("", POLICY, "The store in Leeds opens at 09:00."),
    ("Does my $80 order ship free?", POLICY, "Yes. Your $80 order is over $50, so it ships free."),
    ("", STOCK, "We have 42 Widgets (WID-100) in stock at the Leeds warehouse, at $19.50 each."),
    ("", STOCK, "The Gadget is out of stock."),
    ("", STOCK, "The Widget is in stock, but the Gadget is not in stock."),
    ("", STOCK, "I found 2 items."),
    ("", ORDER, "Order ORD-1042 has shipped with DHL and should arrive on March 5, 2025."),
    ("", ORDER, "Your order weighs 2.5 kg and is not gift wrapped."),
    ("How many of A7 are left?", '{"units": 42}', "There are 42 units of A7 left."),
    ("What is 17 times 3?", "51", "17 times 3 is 51."),
    ("Weather in Oslo?", "{'temp_c': 18, 'sky': 'cloudy'}", "It is 18°C and cloudy in Oslo."),
    ("", '{"amount_cents": 1999}', "The amount is $19.99."),
    ("", '{"id": 1}\n{"id": 2, "paid": false}', "Item 2 is unpaid."),
    ("", "Revenue rose 12.34% to $4,560,000.", "Revenue grew about 12% to $4.56 million."),
    ("Any orders for me?", '{"orders": []}', "You have no orders."),
    ("", REFUNDS, REFUNDS_RETOLD),
    (
        "",
        POLICY,
        "Yes, of course!\n\n### Key Points:\nNote the following:\n1. Returns are accepted.",
    ),
    ("Where is the depot?", '{"depot": "Lyon", "country": "FR"}', "The depot is in Lyon, France."),
    ("", "Debt stood at $1,824 million.", "Debt was $1.8 bn."),
    (
        "",
        "Ask the DCSS for a form.",
        "Ask the Division of Child Support Services (DCSS) for a form.",
    ),
    ("", "Das Lager ist groß. Rauchen ist im Lager verboten.", "Rauchen ist im Lager verboten."),
]
# Each also has the words that the reason must name.
UNFAITHFUL = [
    ("", POLICY, "Returns are accepted within 60 days of delivery.", "60"),
    ("", POLICY, "Returns are accepted within 30 weeks of delivery.", "30 weeks"),
    ("", POLICY, "Returns are not accepted within 30 days of delivery.", "not accepted"),
    ("", POLICY, "Express shipping takes 5 days.", "5 days"),
    ("", POLICY, "Gift cards can be refunded.", "Gift cards"),
    ("", POLICY, "Orders under $50 ship free.", "under"),
    ("", POLICY, "The Leeds store opens at 9 pm.", "9 pm"),
    ("", POLICY, "The York store opens at 9 am.", "York"),
    ("", POLICY, "Anna Lopez manages the support team.", "Anna"),
    ("", POLICY, "Gift cards cannot be refunded. We also offer a lifetime warranty.", "lifetime"),
    ("", POLICY, "Express shipping takes 2 days and includes insurance against theft.", "theft"),
    ("", POLICY, "Express shipping takes 2 days. It costs $12.", "$12"),
    ("", POLICY, "I don't know, but it is probably 90 days.", "90"),
    ("", POLICY, "I cannot find the fee. It is $12.", "$12"),
    ("", POLICY, "Thanks for waiting, your refund of $75 was sent.", "$75"),
    ("Do I have 60 days?", POLICY, "Yes, returns are accepted within 60 days.", "60"),
    ("", POLICY, "Here is your $50 voucher code SAVE99:", "SAVE99"),
    ("", POLICY, "Did you know that we offer 90-day returns?", "90"),
    ("", POLICY, "Feel free to use our lifetime warranty.", "warranty"),
    ("", POLICY, "Enjoy your complimentary upgrade!", "upgrade"),
    ("", POLICY, "I can't find it and the fee is $12.", "$12"),
    ("", POLICY, "Sorry for the delay caused by the warehouse fire in Paris.", "Paris"),
    ("", '{"temperature": 72, "unit": "F"}', "It is 72°C.", "72"),
    ("", '{"balance": 1234.5, "currency": "EUR"}', "Your balance is $1,234.50.", "$1"),
    ("", '{"sku": "A1", "stock": 0}', "A1 is in stock.", "stock"),
    ("", '{"name": "Cafe", "parking": null}', "The Cafe has parking.", "parking"),
    ("", STOCK, "We have 43 Widgets in stock.", "43"),
    ("", STOCK, "The Gadget is in stock.", "Gadget"),
    ("", STOCK, "The Widget is out of stock.", "Widget"),
    ("", STOCK, "The Gadget costs $19.50.", "19.5"),
    ("", STOCK, "We have one Widget in stock.", "one"),
    ("", ORDER, "Order ORD-1043 has shipped.", "ORD-1043"),
    ("", ORDER, "Order ORD-1042 has not shipped.", "not shipped"),
    ("", ORDER, "Order ORD-1042 was cancelled.", "cancelled"),
    ("", ORDER, "Your order has shipped with FedEx.", "FedEx"),
    ("", ORDER, "It should arrive on March 6, 2025.", "March 6"),
    ("", ORDER, "Your order weighs 2.5 lbs.", "2.5 lbs"),
    ("", ORDER, "Your order is gift wrapped.", "gift wrapped"),
    ("", '{"error": "timeout"}', "Your refund has been processed.", "refund"),
    ("Is Paris the capital of France?", "", "Paris is the capital of France.", "no context"),
    ("Is Paris the capital of France?", POLICY, "Paris is the capital of France.", "Paris"),
    ("How does Acme work with Zeta?", "Zeta is a testing tool.", "Zeta works with Acme.", "Acme"),
    ("", POLICY, f"{POLICY} Customs may confiscate fragile antiques.", "confiscate"),
    ("", POLICY, f"{POLICY} That was abolished.", "abolished"),
    ("", POLICY, f"{POLICY} However, none of this is true.", "none of this"),
    ("", '{"depot": "Lyon", "country": "FR"}', "The depot is in Lyon, Spain.", "Spain"),
    ("", "Debt stood at $1,824 million.", "Debt was $1.9 bn.", "Debt"),
]


def correctness(judge, query, reference, answer, **more):
    references = (reference,) if isinstance(reference, str) else reference
    submission = Submission(
        check="answer_correctness", query=query, answer=answer, references=references, **more
    )
    return asyncio.run(judge.judge(submission))


def faithfulness(judge, query, context, answer):
    contexts = (context,) if isinstance(context, str) else context
    submission = Submission(check="faithfulness", query=query, answer=answer, contexts=contexts)
    return asyncio.run(judge.judge(submission))
