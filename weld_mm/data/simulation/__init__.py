"""Simulated radiographs. `films` draws realistic ones, `plain` the easy ones of the demo and the papers' configs."""
