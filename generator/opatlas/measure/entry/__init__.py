"""Checks of an entry itself: its bounds, and that its term and reference are one function."""
