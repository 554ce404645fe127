// Numbers as text.
export {};
