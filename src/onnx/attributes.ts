// A node's attributes. One that its operator never asks for is refused, since ignoring it could change the result.
import { NdError, show } from "../errors.js";
import type { Integer } from "./protobuf.js";
import type { AttributeProto, GraphProto, TensorProto } from "./schema.js";

/** The field that holds each type of attribute, by the type's code. */
const FIELDS = [undefined, "float", "integer", "string", "tensor", "graph", "floats", "integers", "strings"] as const;

type Field = NonNullable<(typeof FIELDS)[number]>;

function required<T>(name: string, value: T | undefined): T {
  if (value === undefined) throw new NdError("format", `the attribute ${name} is missing`);
  return value;
}

export class Attributes {
  private readonly all: Map<string, AttributeProto>;
  private readonly unread: Set<string>;

  constructor(list: readonly AttributeProto[] = []) {
    this.all = new Map(list.map((attribute) => [attribute.name ?? "", attribute]));
    this.unread = new Set(this.all.keys());
  }

  has(name: string): boolean {
    return this.all.has(name);
  }

  /** Without a fallback, it is required. So are those below. */
  integer(name: string, fallback?: number): number {
    return Number(required(name, this.read(name, "integer", 0) ?? fallback));
  }

  /** An integer from 1 to `most`. */
  count(name: string, most = Number.MAX_SAFE_INTEGER, fallback?: number): number {
    const count = this.integer(name, fallback);
    if (count < 1) throw new NdError("format", `${name} must be positive, got ${count}`);
    if (count > most) throw new NdError("limit", `${name} must be from 1 to ${most}, got ${count}`);
    return count;
  }

  float(name: string, fallback?: number): number {
    return required(name, this.read(name, "float", 0) ?? fallback);
  }

  string(name: string, fallback?: string): string {
    return required(name, this.read(name, "string", "") ?? fallback);
  }

  /** The first choice is the default, which some exporters write as an empty string. */
  choice<T extends string>(name: string, choices: readonly T[]): T {
    const value = this.string(name, "") || choices[0];
    if (choices.includes(value as T)) return value as T;
    throw new NdError("unsupported", `${name} ${show(value)} is not supported, only ${choices.join(", ")}`);
  }

  flag(name: string, fallback = false): boolean {
    return this.integer(name, Number(fallback)) !== 0;
  }

  /** One integer or a list, without rounding. */
  exact(name: string, field: "integer" | "integers"): Integer | Integer[] | undefined {
    return this.read(name, field, field === "integer" ? 0 : []);
  }

  integers(name: string): number[] | undefined {
    return this.read(name, "integers", [])?.map(Number);
  }

  floats(name: string): number[] | undefined {
    return this.read(name, "floats", []);
  }

  strings(name: string): string[] | undefined {
    return this.read(name, "strings", []);
  }

  tensor(name: string): TensorProto | undefined {
    return this.read(name, "tensor", undefined);
  }

  graph(name: string): GraphProto {
    return required(name, this.read(name, "graph", undefined));
  }

  /** For those that cannot affect the result here. */
  ignore(...names: string[]): void {
    for (const name of names) this.unread.delete(name);
  }

  checkAllRead(): void {
    if (this.unread.size === 0) return;
    throw new NdError("unsupported", `the attribute ${[...this.unread].map(show).join(" and ")} is not supported`);
  }

  /** Some writers leave out a value that is `zero`. */
  private read<F extends Field>(name: string, field: F, zero: AttributeProto[F]): AttributeProto[F] {
    const attribute = this.all.get(name);
    if (attribute === undefined) return undefined as AttributeProto[F];
    this.unread.delete(name);
    if (attribute[field] === undefined && FIELDS[Number(attribute.type)] !== field) {
      throw new NdError("format", `the attribute ${name} must be of type ${field}`);
    }
    return attribute[field] ?? zero;
  }
}
