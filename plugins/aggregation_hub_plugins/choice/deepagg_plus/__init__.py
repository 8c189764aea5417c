"""deepagg_plus: a small network, trained on simulated crowds, that stands in for EM's E-step.

Each step of `refinement` goes through these modules in turn:

- `sums` adds up, block by block, what the current posterior says about the workers.
- `workers` turns the sums into a model of each worker, and `summaries` into features of the
  workers and of the whole crowd.
- `features` describes each answer and each slot.
- `network` turns the features into the next posterior.

The numbers in a feature's formula centre it near 0, scale it to about 1, or smooth a ratio. They
are not estimates of anything, but every trained model has learned its weights against them. To
change one, or the features' order, is to change the format of the model files.
"""
