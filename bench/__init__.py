"""Times Lineal beside its peers. `scripts/bench.sh --help` lists the options."""
