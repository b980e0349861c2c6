"""The question grammar, its evaluator, its Prolog form and its samplers."""
