# Replace this case with questions that your users ask.
- id: greeting
  query: Hello!
  expected_tools: []

# A case can state facts, calls and prohibitions:
# - id: order-shipped
#   query: Where is order 1001?
#   expected_facts: [shipped]
#   expected_tools: [{name: get_order, args: {order_id: "1001"}}]
#   must_not_call: [cancel_order]
