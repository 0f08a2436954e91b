"""A package, so that its conftest is not taken for that of tests/cli."""
