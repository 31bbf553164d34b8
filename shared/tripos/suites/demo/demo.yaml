# `tripos suite demo` judges recorded responses, so it needs no model. The two models do not
# exist: the problems and the responses were written for Tripos. One reference answer is wrong on
# purpose, for `tripos problems` and the dashboard to find.
name: demo
defaults: {solver: recorded, judge: rules}
models:
  - {model: made-up-2b, tags: {billions: 2}}
  - {model: made-up-9b, tags: {billions: 9}}
benchmarks:
  - source: "{model}/stories.jsonl"
  - source: "{model}/algebra.jsonl"
  - source: "{model}/counting.jsonl"
