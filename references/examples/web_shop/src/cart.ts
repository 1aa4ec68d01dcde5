export interface Product {
  id: string;
  name: string;
  cents: number;
}

export interface Line {
  product: Product;
  quantity: number;
}

export function add(lines: Line[], product: Product): Line[] {
  if (!lines.some((line) => line.product.id === product.id)) {
    return [...lines, { product, quantity: 1 }];
  }
  return lines.map((line) =>
    line.product.id === product.id ? { ...line, quantity: line.quantity + 1 } : line,
  );
}

export function total(lines: Line[]): number {
  return lines.reduce((sum, line) => sum + line.product.cents, 0);
}
