"""The parts of beside_peers.py. Each `on_*` module drives a system, in a process of its own."""
