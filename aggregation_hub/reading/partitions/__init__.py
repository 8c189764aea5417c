"""Reads a source's files on a cluster, into partitions that each have whole items."""

from aggregation_hub.reading.partitions.reading import PartitionReader

__all__ = ["PartitionReader"]
