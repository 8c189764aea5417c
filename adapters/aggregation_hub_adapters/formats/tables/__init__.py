"""What the readers of tables share: a layout, and the dataset that is made from it."""
