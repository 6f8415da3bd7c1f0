"""Limbsmith generates constant-time field arithmetic."""
