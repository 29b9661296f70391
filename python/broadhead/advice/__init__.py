"""What a person can change in a Python function to make it faster or safer."""
