"""Benchmarks. They read public data from a folder that you name."""
