name: hops_comparisons
