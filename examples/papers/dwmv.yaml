# Prihar and Heffernan: a weighted vote on each pair, then groups by Jaccard distance.
# The answers are simulated. pairs_truth.csv has the groups behind them.
version: 1
source:
  use: files
  with: {paths: pairs.csv, kind: similarity, item: [left, right]}
chain:
  - use: dwmv
    with: {similarity: accuracy}
  - use: hierarchical
    with: {threshold: 0.75, linkage: average}
sinks:
  - use: files
    with: {folder: out/dwmv}
  - use: report
    with: {folder: out/dwmv}
