"""Debate-to-Skill: telling an agent that is related to a query from one that can do it."""
