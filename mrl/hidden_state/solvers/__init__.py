"""Bounds on any policy's performance, computed from a task's tables without learning."""
