target: app:answer
cases: [golden.csv, golden.yaml]
options: {top_k: 1}
checks: [app:is_brief, loop_rate, {latency: {max: 60}}, {cost: {max: 1}}]
metrics: [faithfulness, recall@1]
repeats: 2
mutation:
  faulty_settings: {careless: {mode: bad}}
