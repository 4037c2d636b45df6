# Try: goldgate run --release
#      goldgate sweep --grid top_k=1,3 --grid min_score=0,0.5
# With no `model` option, a stand-in answers by quoting the pages.
target: pipeline.app:answer
cases: golden.csv
options:
  docs: docs
  headers: true
  top_k: 3
  min_score: 0
presets:
  naive: {headers: false, chunk_words: 15, top_k: 1}
  production: {dense: true, rerank: true, top_k: 5}   # needs the `local` extra; downloads two models
checks: [declining]
metrics: [context_recall, context_precision, faithfulness, answer_relevancy]
timeout: 900   # the first dense search embeds every page
