"""Entries and records, arranged and worded as the templates show them."""
