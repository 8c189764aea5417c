"""What the sink keeps up to date, a module for each thing.

Each has `plan`, which compares what is there with what should be, and `plan_removal`.
"""
