- id: arguments
  group: stock
  query: Is A-1 in stock?
  critical: true
  expected_facts: [{any_of: ["5", five]}]
  expected_tools: [{name: stock, args: {sku: {regex: "A-\\d"}}}]
  trajectory_match_mode: in_order_subset
  max_steps: 3
  checks:
    - {contains: {value: UNITS, ignore_case: true}}
    - {regex: {pattern: sold out, negate: true}}
    - {starts_with: "5"}
    - {equals: 5 units are left.}
    - {input_tokens: {max: 1000}}
    - {output_tokens: {max: 1000}}
    - tool_error_rate
    - invalid_call_rate
    - blocked_call_rate
- id: conversation
  group: stock
  turns:
    - {query: "How many A-1 do we have?", expected_facts: "5"}
    - {query: "Can I return one?", expected_facts: 30 days}
