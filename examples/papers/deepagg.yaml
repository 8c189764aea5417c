# Gaunt, Borsa and Bachrach: grade a test without its key.
# The answers are simulated. exam_key.csv has the key behind them.
version: 1
source:
  use: files
  with: {paths: exam.csv}
chain:
  - use: deepagg
    with: {second_block: equation}   # For weights of your own, add `model: model.safetensors`.
sinks:
  - use: files
    with: {folder: out/deepagg}
  - use: report
    with: {folder: out/deepagg}
