"""Datasets of documents and questions, with their readers and writers."""
