// Decompositions and solvers.
export {};
