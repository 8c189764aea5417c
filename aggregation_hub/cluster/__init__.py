"""Runs a spec on a Dask cluster, from partitioned Parquet to partitioned Parquet.

`plan` checks that the spec can run there, and `running` runs it. Only `connection` imports Dask.
"""
