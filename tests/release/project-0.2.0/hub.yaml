# A spec with the keys that release 0.2.0 added. Never edit it: every release must run it.
version: 1
source:
  use: files
  with: {paths: [answers.csv], items: items.csv}
chain: [majority]
models: [robot]
review:
  reviewers: [lead]
  decisions: out/review.csv
  target: 0.6
  max_answers: 2
  audit: 0
  epsilon: 0.2
require: {alpha: 0.99, accuracy: 0.1, done: 0.1}
sinks:
  - use: files
    with: {folder: out}
  - use: export
    with: {folder: out, formats: [jsonl], finished_only: true, split: [1, 0, 0], field: text}
  - use: notify
    with: {url: "${HOOK}", failures: 2}
