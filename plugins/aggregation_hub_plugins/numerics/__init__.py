"""Numerical routines that the methods of several kinds share."""
