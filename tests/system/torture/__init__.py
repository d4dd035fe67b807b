"""Requests under crashes and outages, and an audit of what became of them. See scripts/torture."""
