// The build puts this wherever the source says `Symbol.dispose`, which some browsers lack. The fallback is the key
// that compilers use when they lower `using`, and no global is changed.
const disposeSymbol: symbol = Reflect.get(Symbol, "dispose") ?? Symbol.for("Symbol.dispose");

export { disposeSymbol as "Symbol.dispose" };
