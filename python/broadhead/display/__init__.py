"""What a person sees while a program runs: progress, a warning of slowness, notebooks' tables."""
