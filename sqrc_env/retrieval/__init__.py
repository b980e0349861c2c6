"""Exact dense and BM25 retrieval, shared within a process."""
