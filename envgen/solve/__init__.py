"""Spec to lock: the joint loop over both halves, and the engines behind it."""
