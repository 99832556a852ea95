"""One module per benchmark, named after it, that defines `BENCHMARK`."""
