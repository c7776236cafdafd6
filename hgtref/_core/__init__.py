"""Shared infrastructure: JIT decorators, array aliases, thread pool and progress callback."""
