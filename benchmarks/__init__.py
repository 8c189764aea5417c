"""The benchmarks. As a regular package, this comes before the one that pyarrow 17 installs."""
