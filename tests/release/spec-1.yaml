# A spec of format version 1, with every key. Never edit it: every release must run it.
version: 1
name: sample
seed: 7
plugins: []
source:
  use: files
  with: {paths: [votes.csv]}
chain:
  - use: drop_workers
    with: {workers: [007]}
  - use: dwmv
    with: {similarity: dice, positive: yes}
questions:
  label:
    kind: choice
    chain:
      - use: drop_workers
        with: {workers: [007]}
      - min_answers
      - majority
sinks:
  - use: files
    with: {folder: "${RESULTS}", format: jsonl}
  - use: report
    with: {folder: "${RESULTS}"}
executor: {use: threads, with: {count: 1}}
schedule:
  cron: "*/15 * * * *"
  timezone: Europe/Berlin
