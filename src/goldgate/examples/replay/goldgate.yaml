# A bike shop's agent, on a stand-in provider that needs no key. Try this:
#   goldgate baseline    records every model call
#   goldgate run         makes none, since no request has changed
# Then edit format_answer or a tool in shop/agent.py, or a line of shop/prompt.txt, and run again.
target: shop.agent:answer
cases: golden.csv
replay:
  masks: ['Today is \S+']
# Made-up prices, in dollars for a million tokens. A hosted model's come from the price list.
price: {input: 3, output: 15}
