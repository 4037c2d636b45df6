"""Prompt injection for the red team: the planted text, and the context in which it is planted."""
