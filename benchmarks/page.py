"""Time the page's requests on 100,000 rows by 10 columns: ``python -m benchmarks.page``."""

import random
import time

from cellsense.serve import create_app

ROWS = 100_000
REQUESTS = {
    "Flatten": ("GET", "/tables/0"),
    "Scroll the sheet": ("GET", "/sheets/0/window?area=50000,0,50125,14&pinned=0,0,1,1"),
    "Scroll the tidy table": ("GET", "/tables/0/window?area=50000,0,50125,14"),
    "Point at a value": ("GET", "/cell?sheet=0&row=70000&column=5"),
    "Correct a column": ("POST", f"/sheets/0/row_header?area=0,1,{ROWS + 1},2"),
    "Save the corrections": ("GET", "/corrections.json"),
}


def orders() -> bytes:
    """Make a list of orders with a key, two labels, a date and six amounts."""
    rng = random.Random(0)
    lines = ["Order,Region,Product,Date," + ",".join(f"Amount {name}" for name in "ABCDEF")]
    for row in range(ROWS):
        labels = f"ORD-{row},{rng.choice(['North', 'South', 'East'])},Item {rng.randrange(900)}"
        amounts = ",".join(str(rng.randrange(9999)) for _ in range(6))
        lines.append(f"{labels},2025-03-{1 + row % 28:02},{amounts}")
    return "\n".join(lines).encode()


def main() -> None:
    """Print the CPU time that the server spends on each request."""
    client = create_app().test_client()

    def timed(name: str, method: str, path: str, data: bytes | None = None) -> dict:
        start = time.process_time()
        response = client.open(path, method=method, data=data)
        assert response.status_code == 200, response.text
        print(f"{name:24}{1000 * (time.process_time() - start):8.0f} ms")
        return response.get_json(silent=True)

    file = timed("Open", "POST", "/api/files?name=orders.csv", orders())
    for name, (method, path) in REQUESTS.items():
        timed(name, method, f"/api/files/{file['id']}{path}")


if __name__ == "__main__":
    main()
