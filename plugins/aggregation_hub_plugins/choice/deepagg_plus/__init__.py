"""DeepAgg for any crowd: one pretrained network for any number of workers, items and labels."""
