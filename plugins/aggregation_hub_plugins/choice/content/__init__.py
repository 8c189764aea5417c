"""Learns from what the items say: `features` reads it, `ridge` scores it, `joint` weighs it."""
