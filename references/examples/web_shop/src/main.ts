import { add, total, type Line, type Product } from "./cart.js";

const products: Product[] = [
  { id: "sencha", name: "Sencha", cents: 450 },
  { id: "assam", name: "Assam", cents: 300 },
];
let lines: Line[] = [];

function price(cents: number): string {
  return `$${(cents / 100).toFixed(2)}`;
}

function render(): void {
  const items = lines.map((line) => {
    const item = document.createElement("li");
    item.textContent = `${line.quantity} × ${line.product.name}`;
    return item;
  });
  document.querySelector("#cart")!.replaceChildren(...items);
  document.querySelector("#total")!.textContent = price(total(lines));
}

for (const product of products) {
  const button = document.createElement("button");
  button.id = `add-${product.id}`;
  button.textContent = `Add ${product.name} (${price(product.cents)})`;
  button.onclick = () => {
    lines = add(lines, product);
    render();
  };
  document.querySelector("#products")!.append(button);
}
render();
