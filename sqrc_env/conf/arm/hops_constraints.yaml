name: hops_constraints
