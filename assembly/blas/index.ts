// Vector and matrix products.
export {};
