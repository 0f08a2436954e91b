"""The benchmarks of boosted trees. They need NumPy, so they are imported only when run."""
