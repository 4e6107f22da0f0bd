"""The benchmark: `./run bench`. The method is in docs/performance.md."""
